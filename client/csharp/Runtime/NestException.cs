using System;

namespace Nestd
{
    /// <summary>A failure whose message names the cause and the cure in plain words.</summary>
    public sealed class NestException : Exception
    {
        internal NestException(string message, ErrorCode? code = null, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
        }

        /// <summary>Null if the native library is missing, or the guest's file is unfit.</summary>
        public ErrorCode? Code { get; }
    }
}
