using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

namespace Nestd
{
    // Who you are at one address:
    //
    //     version 1
    //     secret HEX
    //     server_key HEX
    //
    // It is the one way back to a profile, so it appears whole and is never written over.
    sealed class GuestFile
    {
        const string Form = @"^\s*version 1\s+secret (\S+)\s+server_key (\S+)\s*$";
        const int OwnerOnly = 0x180; // 0600

        readonly string path;

        internal GuestFile(string directory, string address)
        {
            string name = Uri.EscapeDataString(address.ToLowerInvariant()) + ".guest";
            path = Path.GetFullPath(Path.Combine(directory, name));
            try
            {
                Directory.CreateDirectory(Path.GetDirectoryName(path));
                Parse(File.ReadAllText(path));
            }
            catch (FileNotFoundException)
            {
                // A new guest.
            }
            catch (Exception cause) when (IsFileError(cause))
            {
                throw Cannot("read", cause);
            }
        }

        internal string FullName => path;

        internal string Secret { get; private set; }

        internal string ServerKey { get; private set; }

        // Returns the failure, if any. Of two new guests at one address, the first is remembered.
        internal NestException Save(string secret, string serverKey)
        {
            if (File.Exists(path))
                return null;
            string draft = $"{path}.{Guid.NewGuid():N}";
            try
            {
                Write(draft, $"version 1\nsecret {secret}\nserver_key {serverKey}\n");
                File.Move(draft, path);
                return null;
            }
            catch (Exception cause) when (IsFileError(cause))
            {
                if (File.Exists(draft))
                    File.Delete(draft);
                return File.Exists(path) ? null : Cannot("write", cause);
            }
        }

        void Parse(string text)
        {
            GroupCollection found = Regex.Match(text, Form).Groups;
            Secret = found[1].Value;
            ServerKey = found[2].Value;
            if (!Hex.IsValid(Secret) || !Hex.IsValid(ServerKey))
                throw new NestException($"{path} is damaged, or is from a newer version. " +
                                        "Restore it, or move it away to be a new guest.");
        }

        static void Write(string draft, string text)
        {
            CreatePrivately(draft);
            byte[] bytes = Encoding.ASCII.GetBytes(text);
            using (FileStream file = File.OpenWrite(draft))
            {
                file.Write(bytes, 0, bytes.Length);
                file.Flush(flushToDisk: true);
            }
        }

        // .NET Standard cannot set a file's mode. Where there is no libc, as on Windows, the file
        // is as private as its folder. If creating it fails here, opening it will say why.
        static void CreatePrivately(string draft)
        {
            try
            {
                int file = creat(TextCache.Encode(draft, nameof(draft)), OwnerOnly);
                if (file >= 0)
                    close(file);
            }
            catch (Exception cause) when (cause is DllNotFoundException ||
                                          cause is EntryPointNotFoundException)
            {
            }
        }

        static bool IsFileError(Exception it) =>
            it is IOException || it is UnauthorizedAccessException;

        NestException Cannot(string verb, Exception cause) => new NestException(
            $"Cannot {verb} {path}; mend that, or choose another GuestDirectory. {cause.Message}",
            null, cause);

        [DllImport("libc")]
        static extern int creat(byte[] path, int mode);

        [DllImport("libc")]
        static extern void close(int file);
    }
}
