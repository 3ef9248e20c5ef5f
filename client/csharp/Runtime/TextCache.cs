using System;
using System.Collections.Generic;
using System.Text;

namespace Nestd
{
    // Turns C's UTF-8 into strings and back. A text that was seen before costs no allocation.
    sealed unsafe class TextCache
    {
        // More than the largest map, room and inventory have together.
        const int MostTexts = 32768;

        readonly Dictionary<ulong, string> byHash = new Dictionary<ulong, string>();
        char[] decoded = new char[256];
        byte[] encoded = new byte[256];

        // For a text that is unlikely to come again.
        internal static string DecodeOnce(byte* text) =>
            text[0] == 0 ? "" : Encoding.UTF8.GetString(text, Length(text));

        internal static byte[] Encode(string text, string name) =>
            Encoding.UTF8.GetBytes(Checked(text, name) + "\0");

        internal string Decode(byte* text)
        {
            int size = Length(text), length;
            if (size == 0)
                return "";
            if (decoded.Length < size)
                decoded = new char[size];
            fixed (char* letters = decoded)
                length = Encoding.UTF8.GetChars(text, size, letters, decoded.Length);

            ulong hash = 14695981039346656037; // FNV-1a
            for (int i = 0; i < size; i++)
                hash = unchecked((hash ^ text[i]) * 1099511628211);
            if (byHash.TryGetValue(hash, out string known) && IsJustDecoded(known, length))
                return known;
            if (byHash.Count == MostTexts)
                byHash.Clear();
            return byHash[hash] = new string(decoded, 0, length);
        }

        // The next call writes over the result.
        internal byte[] EncodeUntilNext(string text, string name)
        {
            int size = Encoding.UTF8.GetByteCount(Checked(text, name)) + 1;
            if (encoded.Length < size)
                encoded = new byte[size];
            encoded[Encoding.UTF8.GetBytes(text, 0, text.Length, encoded, 0)] = 0;
            return encoded;
        }

        bool IsJustDecoded(string text, int length)
        {
            if (text.Length != length)
                return false;
            for (int i = 0; i < length; i++)
                if (text[i] != decoded[i])
                    return false;
            return true;
        }

        static int Length(byte* text)
        {
            int length = 0;
            while (text != null && text[length] != 0)
                length++;
            return length;
        }

        static string Checked(string text, string name)
        {
            if (text == null)
                throw new ArgumentNullException(name);
            if (text.IndexOf('\0') >= 0)
                throw new ArgumentException("Text may not contain a NUL character.", name);
            return text;
        }
    }
}
