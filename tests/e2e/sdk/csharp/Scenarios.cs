using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Nestd;
using static Check;

// Uses the package as a game would. Usage: Scenarios NAME [ARGUMENT...] ADDRESS
static partial class Scenarios
{
    static string address;

    static void Main(string[] arguments)
    {
        address = arguments.Last();
        object[] rest = arguments.Skip(1).Take(arguments.Length - 2).ToArray<object>();
        typeof(Scenarios).GetMethod(arguments[0]).Invoke(null, rest);
    }

    static NestClient Join(NestOptions options = null)
    {
        var client = new NestClient(address, options);
        client.Until(() => client.View != null);
        return client;
    }

    static void Operator(string command) =>
        Run(Environment.GetEnvironmentVariable("NESTCTL"), "--state-dir state " + command);

    // Plays until the event comes with arguments that fit.
    static T Await<T>(NestClient client, Action<Action<T>> subscribe, Func<T, bool> fits = null)
    {
        var heard = new List<T>();
        subscribe(heard.Add);
        fits = fits ?? (it => true);
        client.Until(() => heard.Any(fits));
        return heard.First(fits);
    }

    // One frame's steps towards having that nest's egg in hand.
    static void Fetch(NestClient client, int nest)
    {
        Point egg = client.Eggs[nest].Position, me = client.View.Me.Position;
        client.Move(egg.X - me.X, egg.Z - me.Z);
        if (client.View.Prompt?.Nest == nest && !client.View.Me.Is(FigureFlags.Holding))
            client.TakeEgg(client.View.Prompt.Value);
    }

    static void Take(NestClient client, int nest)
    {
        Until(() => client.Update() && client.View.Me.Egg != null, () => Fetch(client, nest));
        client.Move(0, 0);
    }

    static Item Steal(NestClient client, int nest)
    {
        Take(client, nest);
        client.Move(-1, 0);
        Item item = Await<EggConfirmedArgs>(client, it => client.EggConfirmed += it).Item;
        client.Move(0, 0);
        return item;
    }

    // As assertions for a C compiler.
    public static void PrintLayouts()
    {
        Type native = typeof(NestClient).Assembly.GetType("Nestd.Native");
        foreach (Type type in native.GetNestedTypes(BindingFlags.NonPublic))
        {
            FieldInfo[] fields = type.GetFields();
            if (fields.Length > 0)
                Console.WriteLine($"SIZE({type.Name}, {Marshal.SizeOf(type)});");
            foreach (FieldInfo field in fields)
                Console.WriteLine($"FIELD({type.Name}, {field.Name}, " +
                    $"{Marshal.OffsetOf(type, field.Name)}, {Marshal.SizeOf(field.FieldType)});");
        }
    }
}
