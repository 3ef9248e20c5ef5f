using System;
using System.Diagnostics;
using System.Threading;
using Nestd;

// What every scenario uses. One that fails throws, which ends the program.
static class Check
{
    internal static void That(bool isTrue, string what)
    {
        if (!isTrue)
            throw new Exception($"Expected {what}");
    }

    internal static void Equal<T>(T actual, T expected) =>
        That(Equals(actual, expected), $"{expected}, not {actual}");

    internal static T Throws<T>(Action action, string saying = "") where T : Exception
    {
        try
        {
            action();
        }
        catch (Exception thrown)
        {
            That(thrown.GetType() == typeof(T) && thrown.Message.Contains(saying),
                 $"{typeof(T).Name} saying \"{saying}\", not {thrown}");
            return (T)thrown;
        }
        throw new Exception($"Expected {typeof(T).Name}, but nothing was thrown");
    }

    internal static void Until(Func<bool> isDone, Action frame)
    {
        for (var clock = Stopwatch.StartNew(); !isDone(); Thread.Sleep(2))
        {
            That(clock.Elapsed.TotalSeconds < 20, "the wait to end");
            frame();
        }
    }

    internal static void Until(this NestClient client, Func<bool> isDone) =>
        Until(isDone, () => client.Update());

    internal static int CountSockets() =>
        Run("find", $"/proc/{Process.GetCurrentProcess().Id}/fd -ignore_readdir_race " +
                    "-lname socket:* -printf x").Length;

    internal static string Run(string program, string arguments)
    {
        var start = new ProcessStartInfo(program, arguments);
        start.UseShellExecute = false;
        start.RedirectStandardOutput = true;
        using (Process process = Process.Start(start))
        {
            string output = process.StandardOutput.ReadToEnd();
            process.WaitForExit();
            Equal(process.ExitCode, 0);
            return output;
        }
    }
}
