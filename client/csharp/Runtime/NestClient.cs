using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.ExceptionServices;
using static Nestd.Native;

namespace Nestd
{
    /// <summary>
    /// A player on a nestd server. Call <see cref="Update"/> once a frame. It comes back by itself
    /// when the link is lost, and follows a fleet's redirects. Once it is closed or disposed its
    /// properties keep their last values, and every method but <see cref="Dispose"/> throws.
    /// </summary>
    public sealed unsafe partial class NestClient : IDisposable
    {
        // Native memory is touched only under this one's lock, and handlers run only outside it.
        readonly SocketHandle socket;
        readonly nest_client* client;
        readonly GuestFile guestFile;
        readonly List<Event> events = new List<Event>();
        volatile bool isUpdating, isDisposed;

        /// <summary>
        /// Starts to join, and blocks only to look up a host name. Joined or Closed follows.
        /// </summary>
        /// <param name="address">HOST:PORT or [IPV6]:PORT.</param>
        /// <param name="options">With none, you are a new guest in any public room.</param>
        /// <exception cref="NestException">
        /// The address, an option, the guest's file or the native library is unfit.
        /// </exception>
        public NestClient(string address, NestOptions options = null)
        {
            if (address == null)
                throw new ArgumentNullException(nameof(address));
            address = address.Trim();
            options = options ?? new NestOptions();
            guestFile = options.OpenGuestFile(address);
            socket = Library.CreateSocket();
            try
            {
                client = options.Connect(socket.Pointer, address, guestFile, NowMs);
                CopyState();
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        /// <summary>False once it is closed or disposed.</summary>
        public bool IsOpen => !socket.IsClosed;

        /// <summary>The file in <see cref="NestOptions.GuestDirectory"/>, or null.</summary>
        public string GuestPath => guestFile?.FullName;

        static ulong NowMs => (ulong)(Stopwatch.GetTimestamp() * (1000.0 / Stopwatch.Frequency));

        /// <summary>
        /// Reads what has arrived, sends your input, brings every property up to date, and then
        /// raises the events. What a handler throws comes out after the last of them.
        /// </summary>
        /// <returns><see cref="IsOpen"/>.</returns>
        /// <exception cref="NestException">
        /// It has closed with an error and Closed has no handler, or the guest could not be saved.
        /// </exception>
        public bool Update()
        {
            lock (socket)
            {
                CheckOpen();
                if (isUpdating)
                    throw new InvalidOperationException(
                        "Update is already running; call it once a frame, and from no handler.");
                RunFrame();
                isUpdating = true;
            }
            try
            {
                RaiseEvents();
            }
            finally
            {
                events.Clear();
                isUpdating = false;
            }
            return IsOpen;
        }

        /// <summary>Starts to leave. Closed follows within two seconds.</summary>
        public void Leave()
        {
            lock (socket)
                nest_client_leave(OpenClient);
        }

        /// <summary>
        /// Leaves at once, without waiting to learn whether the server heard. No event follows.
        /// </summary>
        public void Dispose()
        {
            isDisposed = true;
            socket.Dispose();
        }

        nest_client* OpenClient
        {
            get
            {
                CheckOpen();
                return client;
            }
        }

        void CheckOpen()
        {
            if (isDisposed)
                throw new ObjectDisposedException(nameof(NestClient));
            if (!IsOpen)
                throw new InvalidOperationException(
                    $"This client is closed; make a new one to play again. {Status.Text}");
        }

        void RunFrame()
        {
            ulong nowMs = NowMs;
            nest_socket_receive(socket.Pointer, nowMs);
            fixed (nest_input* wanted = &input)
                nest_client_send_due_inputs(client, wanted, nowMs);
            nest_socket_flush(socket.Pointer, nowMs);

            for (nest_event it; nest_client_next_event(client, &it);)
            {
                events.Add(copier.Copy(&it));
                if (it.kind == (uint)EventKind.Joined)
                    CopyArrival(it.entity);
                else if (it.kind == (uint)EventKind.Mods)
                    CopyMods();
                else if (it.kind == (uint)EventKind.Base || it.kind == (uint)EventKind.Player)
                    CopyBase(it.entity, hasChanged: it.kind == (uint)EventKind.Base);
            }
            CopyState();
            View = copier.Copy(nest_client_view(client, nowMs), view);
        }

        void RaiseEvents()
        {
            List<Exception> failures = null;
            foreach (Event it in events)
            {
                if (isDisposed)
                    break;
                if (it.Kind == EventKind.Joined)
                    Keep(guestFile?.Save(Secret, ServerKey), ref failures);
                if (it.Kind == EventKind.Closed)
                    Keep(Close(), ref failures);
                try
                {
                    Raise(it);
                }
                catch (Exception failure)
                {
                    Keep(failure, ref failures);
                }
            }
            if (failures?.Count == 1)
                ExceptionDispatchInfo.Capture(failures[0]).Throw();
            if (failures != null)
                throw new AggregateException(failures);
        }

        // Returns the error if no handler will hear of it.
        NestException Close()
        {
            socket.Dispose();
            bool isUnheard = Status.Error != ErrorCode.Ok && Closed == null;
            bool isOtherServer =
                Status.Error == ErrorCode.WrongKey || Status.Goodbye == Goodbye.WrongSecret;
            string cure = isOtherServer && GuestPath != null
                ? $" If the server was set up afresh, move {GuestPath} away to be a new guest."
                : "";
            return isUnheard ? new NestException(Status.Text + cure, Status.Error) : null;
        }

        static void Keep(Exception failure, ref List<Exception> failures)
        {
            if (failure != null)
                (failures = failures ?? new List<Exception>()).Add(failure);
        }
    }
}
