using System;
using System.Linq;
using System.Runtime.InteropServices;

namespace Nestd
{
    // Secrets and keys, which are of one size, as text.
    static class Hex
    {
        const int Size = Native.NEST_KEY_BYTES;

        internal static bool IsValid(string text) =>
            text.Length == 2 * Size && text.All(Uri.IsHexDigit);

        internal static byte[] Decode(string text) =>
            Enumerable.Range(0, Size).Select(i => Convert.ToByte(text.Substring(2 * i, 2), 16))
                .ToArray();

        internal static unsafe string Encode(byte* from)
        {
            if (from == null)
                return null;
            var bytes = new byte[Size];
            Marshal.Copy((IntPtr)from, bytes, 0, Size);
            return BitConverter.ToString(bytes).Replace("-", "").ToLowerInvariant();
        }
    }
}
