using System;
using static Nestd.Native;

namespace Nestd
{
    // Loads the native library, and turns its failures into exceptions.
    static unsafe class Library
    {
#if UNITY_IOS && !UNITY_EDITOR
        internal const string Name = "__Internal";
#else
        internal const string Name = "nestclient";
#endif

        const string Cure = "Put this package's libnestclient.so (Linux) or nestclient.dll " +
            "(Windows) beside the program, or in Unity among the plug-ins.";

        // Returns its release.
        internal static string Load()
        {
            try
            {
                return TextCache.DecodeOnce(nest_version());
            }
            catch (Exception cause) when (cause is DllNotFoundException ||
                                          cause is BadImageFormatException)
            {
                throw new NestException(
                    $"The native library nestclient is missing, or is for another system. {Cure}",
                    null, cause);
            }
        }

        internal static SocketHandle CreateSocket()
        {
            string release = Load();
            nest_socket* pointer;
            Check(nest_socket_create(1, &pointer));
            var socket = new SocketHandle(pointer);
            if (TryUseAbi(pointer))
                return socket;
            socket.Dispose();
            throw new NestException(
                $"The native library nestclient {release} is older than this package. {Cure}",
                ErrorCode.OldLibrary);
        }

        internal static void Check(ErrorCode error)
        {
            if (error != ErrorCode.Ok)
                throw new NestException(TextCache.DecodeOnce(nest_error_text(error)), error);
        }

        static bool TryUseAbi(nest_socket* socket)
        {
            try
            {
                return nest_socket_use_abi(socket, NEST_ABI_VERSION) == ErrorCode.Ok;
            }
            catch (EntryPointNotFoundException) // the first release lacks it
            {
                return false;
            }
        }
    }
}
