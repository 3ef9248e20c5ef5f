using System;
using System.Runtime.InteropServices;
using static Nestd.Native;

namespace Nestd
{
    // Owns a nest_socket, and so its client. Whoever holds this object's lock, and has then seen
    // that it is not closed, may use both: the release waits, even on the finalizer's thread.
    sealed unsafe class SocketHandle : SafeHandle
    {
        internal SocketHandle(nest_socket* socket) : base(IntPtr.Zero, true)
        {
            SetHandle((IntPtr)socket);
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        internal nest_socket* Pointer => (nest_socket*)handle;

        protected override bool ReleaseHandle()
        {
            lock (this)
                nest_socket_destroy(Pointer);
            return true;
        }
    }
}
