using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Nestd;
using static Check;

// Mistakes, none of which may crash or leak.
static partial class Scenarios
{
    public static void RefusesBadArguments()
    {
        int sockets = CountSockets();
        Action<NestOptions, string> refuses = (options, saying) => Equal(
            Throws<NestException>(() => new NestClient(address, options), saying).Code,
            ErrorCode.BadArgument);
        refuses(new NestOptions { Name = new string('é', 200) }, "player's name is too long");
        refuses(new NestOptions { Room = new string('x', 33) }, "room's name is too long");
        Throws<NestException>(() => new NestClient("http://127.0.0.1:27452/"), "UDP port");
        refuses(new NestOptions { Secret = "abc" }, "Secret must be 64 hex digits");
        refuses(new NestOptions { ServerKey = new string('g', 64) }, "ServerKey must be");
        refuses(new NestOptions { NextSecret = NestOptions.MakeSecret() }, "needs the Secret");
        refuses(new NestOptions { Plain = true, GuestDirectory = "guests" }, "Plain would");
        Throws<NestException>(() => new NestClient(""), "HOST:PORT");
        Throws<NestException>(() => new NestClient("127.0.0.1:0"), "own host and port");
        Throws<ArgumentNullException>(() => new NestClient(null));
        Throws<ArgumentException>(() => new NestClient(address + "\0"), "NUL");
        Equal(CountSockets(), sockets);

        using (var client = new NestClient($" {address}\r\n"))
        {
            That(client.View == null && client.Map == null && client.Profile == null, "nothing");
            Equal(client.Act(ActionKind.Bat) + client.Upgrade(), 0u);
            Equal(client.GetAttribute(1, new string('x', 1000)), 0);
            Throws<ArgumentException>(() => client.Act(ActionKind.TakeEgg), "call TakeEgg");
            Throws<ArgumentNullException>(() => client.Sell(default(Item)));
        }
    }

    static IEnumerable<Action> EveryMethod(NestClient client, Item item) => new Action[]
    {
        () => client.Update(), () => client.Move(1, 0), () => client.Look(1, 0, 0),
        () => client.TakeEgg(default(Egg)), () => client.Act(ActionKind.Bat),
        () => client.Place(item, 0), () => client.Stow(item), () => client.Hatch(item),
        () => client.Sell(item), () => client.Upgrade(), () => client.RequestLeaderboard(),
        () => client.GetAttribute(1, "SAE_Chased"), () => client.FindPlayer(1),
        () => client.RenewToken("token"), client.Leave,
    };

    public static void OutlivesItsClient()
    {
        NestClient client = Join(new NestOptions { Name = "Magpie" });
        Item item = Steal(client, 0);
        View view = client.View;
        client.Leave();
        Equal(Await<ClosedArgs>(client, it => client.Closed += it).Error, ErrorCode.Ok);
        foreach (Action method in EveryMethod(client, item))
            Throws<InvalidOperationException>(method, "closed; make a new one");

        client.Dispose();
        client.Dispose();
        foreach (Action method in EveryMethod(client, item))
            Throws<ObjectDisposedException>(method);
        Equal($"{view.Me.Name} {client.Map.Biomes[0].Name} {client.Profile.Items[0].Pet}",
              "Magpie Yard chick");
        Equal(client.Status.State, ClientState.Closed);
    }

    public static void SurvivesItsHandlers()
    {
        int eggs = 0;
        var disposed = new NestClient(address);
        disposed.Joined += it => disposed.Dispose();
        disposed.EggChanged += it => eggs++;
        Until(() => !disposed.Update(), () => { });
        Equal(eggs, 0);

        using (var client = new NestClient(address))
        {
            client.Joined += it => client.Update();
            client.EggChanged += it => eggs++;
            Throws<InvalidOperationException>(() => client.Until(() => false), "already running");
            client.Until(() => eggs == 3 && client.View != null);
        }

        using (var client = new NestClient(address))
        {
            client.EggChanged += it => { throw new FormatException(); };
            Equal(Throws<AggregateException>(() => client.Until(() => false)).InnerExceptions.Count,
                  3);
            client.Until(() => client.View != null);
        }
    }

    public static void SurvivesOtherThreads()
    {
        for (int round = 0; round < 10; round++)
        {
            NestClient client = Join();
            int calls = 0;
            Action work = () =>
            {
                while (true)
                {
                    try
                    {
                        client.Act(ActionKind.Bat);
                        client.GetAttribute(client.Entity, "SAE_Chased");
                        client.Update();
                        Interlocked.Increment(ref calls);
                    }
                    catch (ObjectDisposedException)
                    {
                        return;
                    }
                    catch (InvalidOperationException it) when (it.Message.Contains("already"))
                    {
                    }
                }
            };
            Task[] threads = Enumerable.Range(0, 3)
                .Select(i => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning))
                .ToArray();
            Until(() => Volatile.Read(ref calls) > 1000, () => { });
            client.Dispose();
            Task.WaitAll(threads);
        }
    }

    public static void LeaksNoSocket()
    {
        int sockets = CountSockets();
        using (Join())
            Equal(CountSockets(), sockets + 1);
        for (int i = 0; i < 20; i++)
            new NestClient(address).Dispose();
        NestClient closed = Join();
        closed.Leave();
        closed.Until(() => !closed.IsOpen);
        Equal(CountSockets(), sockets);

        // On a thread that ends, since Mono takes any word on a stack for a reference.
        var careless = new Thread(() =>
        {
            NestClient[] dropped = { Join(), Join(), new NestClient(address) };
            Equal(CountSockets(), sockets + dropped.Length);
            GC.KeepAlive(dropped);
        });
        careless.Start();
        careless.Join();
        Until(() => CountSockets() == sockets, GC.Collect);
        GC.KeepAlive(closed);
    }

    public static void PlaysOnIfTheGuestCannotBeSaved()
    {
        using (var client = new NestClient(address, new NestOptions { GuestDirectory = "gone" }))
        {
            bool hasJoined = false;
            client.Joined += it => hasJoined = true;
            Directory.Delete("gone");
            Throws<NestException>(() => client.Until(() => false), "Cannot write");
            client.Until(() => hasJoined && client.View != null);
        }
    }
}
