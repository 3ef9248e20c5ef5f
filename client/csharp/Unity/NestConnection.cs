using System;
using System.IO;
using UnityEngine;

namespace Nestd
{
    /// <summary>
    /// Keeps a <see cref="NestClient"/> for as long as it is enabled. It runs after other scripts'
    /// Update, so give your input there and draw in LateUpdate.
    /// </summary>
    [DefaultExecutionOrder(1000)]
    public sealed class NestConnection : MonoBehaviour
    {
        /// <summary>HOST:PORT or [IPV6]:PORT.</summary>
        public string address = "127.0.0.1:27450";

        /// <summary>If empty, the server picks a name.</summary>
        public string playerName = "";

        /// <summary>If empty, any public room will do.</summary>
        public string room = "";

        /// <summary>Comes back as the same guest, by a file under persistentDataPath.</summary>
        public bool rememberGuest = true;

        /// <summary>Comes first: set a token, say, or the server's key.</summary>
        public event Action<NestOptions> Configuring;

        /// <summary>There is a new client, which has raised no event yet: add handlers.</summary>
        public event Action<NestClient> Connecting;

        /// <summary>Null unless there is one that is open.</summary>
        public NestClient Client => client != null && client.IsOpen ? client : null;

        NestClient client;
        bool shouldConnect;

        void OnEnable()
        {
            Application.runInBackground = true; // or the server drops a window that loses focus
            shouldConnect = true; // in this frame's Update, once other scripts have subscribed
        }

        // Unity calls this whatever Time.timeScale is.
        void Update()
        {
            if (shouldConnect)
                Connect();
            Client?.Update();
        }

        // Unity also calls this before it unloads the scene, reloads scripts or quits.
        void OnDisable()
        {
            client?.Dispose();
            client = null;
        }

        void Connect()
        {
            shouldConnect = false;
            var options = new NestOptions { Name = playerName, Room = room, Countdown = true };
            if (rememberGuest)
                options.GuestDirectory = Path.Combine(Application.persistentDataPath, "nestd");
            Configuring?.Invoke(options);
            if (!isActiveAndEnabled)
                return;
            client = new NestClient(address, options);
            Connecting?.Invoke(client);
        }
    }
}
