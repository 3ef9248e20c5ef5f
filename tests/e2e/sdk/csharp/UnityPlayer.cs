using System;
using System.Linq;
using System.Reflection;
using Nestd;
using UnityEngine;
using static Check;

// Runs the quick start's Walker as Unity would, through reloads. Usage: UnityPlayer ADDRESS
static class UnityPlayer
{
    static void Main(string[] arguments)
    {
        int sockets = CountSockets();
        ulong[] guests = Enumerable.Range(0, 3).Select(i => PlayScene(arguments[0])).ToArray();
        Equal(CountSockets(), sockets);
        Equal(guests.Distinct().Count(), 1);
        That(Application.runInBackground, "it to run in the background");

        GameObject camera = LoadScene("nowhere");
        Throws<NestException>(() => RunFrame(camera), "HOST:PORT");
        RunFrame(camera); // the error is logged once, not on every frame
        Send(camera, "OnDisable");
    }

    // Returns the profile's id.
    static ulong PlayScene(string address)
    {
        GameObject camera = LoadScene(address);
        var connection = camera.Scripts.OfType<NestConnection>().Single();
        string room = null;
        connection.Configuring += options => options.Room = "den";
        connection.Connecting += it => it.Joined += joined => room = joined.Room;
        Until(() => GameObject.Primitives.Count > 0, () => RunFrame(camera));
        Equal(room, "den");
        That(GameObject.Primitives.Any(it => it.transform.localScale.x == 2), "eggs to be drawn");

        Transform me = GameObject.Primitives[0].transform;
        Vector3 start = me.position;
        Until(() => me.position.x > start.x + 5 && me.position.z > start.z + 5,
              () => RunFrame(camera));

        NestClient client = connection.Client;
        Send(camera, "OnDisable");
        That(connection.Client == null && !client.IsOpen, "the client to be gone");
        return client.Profile.Id;
    }

    static GameObject LoadScene(string address)
    {
        GameObject.Primitives.Clear();
        var camera = new GameObject();
        Type walker = Type.GetType("Walker");
        Type required = walker.GetCustomAttribute<RequireComponent>().m_Type0;
        foreach (Type type in new[] { walker, required })
            camera.Scripts.Add((MonoBehaviour)Activator.CreateInstance(type));
        camera.Scripts.ForEach(script => script.gameObject = camera);
        camera.Scripts.OfType<NestConnection>().Single().address = address;
        Send(camera, "OnEnable");
        return camera;
    }

    static void RunFrame(GameObject camera)
    {
        Send(camera, "Update");
        Send(camera, "LateUpdate");
    }

    static void Send(GameObject camera, string message)
    {
        foreach (MonoBehaviour script in camera.Scripts.OrderBy(
                     it => it.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0))
        {
            MethodInfo method =
                script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic);
            ((Action)method?.CreateDelegate(typeof(Action), script))?.Invoke();
        }
    }
}
