// One instance of libnestclient: its imports, its functions, and memory for their arguments.
import type { Functions } from './header.js';
import { Heap, type Struct } from './heap.js';
import type { Socket } from './socket.js';

interface Exports extends Functions {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  free(at: number): void;
  web_socket_create(): number;
}

export type FillRandomly = (bytes: Uint8Array<ArrayBuffer>) => unknown;

/** libc's snprintf brings in calls on files, which are never made. */
const ENOSYS = 52;
const NO_WASI = new Proxy({}, { get: () => () => ENOSYS });

export class Library {
  readonly heap: Heap;
  private readonly borrowed: number[] = [];

  private constructor(readonly c: Exports) {
    this.heap = new Heap(c.memory);
    c._initialize();
  }

  static async load(module: WebAssembly.Module, socket: Socket, fill: FillRandomly) {
    const host = {
      random: (at: number, size: number) => fill(heap.bytes(at, size)),
      assertionFailed(claim: number, file: number, line: number) {
        throw new Error(`${heap.text(file)}:${line}: assertion failed: ${heap.text(claim)}`);
      },
      connect: (url: number) => socket.connect(heap.text(url)),
      send: (at: number, size: number) => socket.send(heap.bytes(at, size).slice()),
      close: (code: number) => socket.close(code),
      bufferedBytes: () => socket.bufferedBytes(),
      openingMs: () => socket.openingMs(),
      closeCode: () => socket.closeCode(),
      receive(at: number, capacity: number) {
        const message = socket.receive();
        if (message && message.length <= capacity) heap.bytes(at).set(message);
        return message?.length ?? 0;
      },
    };
    const imports = { host, wasi_snapshot_preview1: NO_WASI };
    const { exports } = await WebAssembly.instantiate(module, imports);
    const library = new Library(exports as unknown as Exports);
    const heap: Heap = library.heap;
    return library;
  }

  /** Zeroed memory, which lasts until `release`. */
  borrow(size: number): number {
    const at = this.c.malloc(size);
    if (at === 0) throw new RangeError('libnestclient is out of memory');
    this.borrowed.push(at);
    this.heap.bytes(at, size).fill(0);
    return at;
  }

  /** A borrowed copy, with a NUL after it; NULL for undefined. */
  pass(value: string | Uint8Array | undefined): number {
    if (value === undefined) return 0;
    const bytes = value instanceof Uint8Array ? value : new TextEncoder().encode(value);
    const at = this.borrow(bytes.length + 1);
    this.heap.bytes(at).set(bytes);
    return at;
  }

  release(): void {
    for (const at of this.borrowed.splice(0)) this.c.free(at);
  }

  /** Has a function fill in a struct. Null if the function returns false. */
  filled<T>(struct: Struct<T>, fill: (at: number) => number): T | null {
    const at = this.borrow(struct.size);
    return fill(at) ? struct.read(this.heap, at) : null;
  }

  /** Copies what a function returns as a pointer and a count. */
  listed<T>(struct: Struct<T>, list: (count: number) => number): T[] {
    const count = this.borrow(Uint32Array.BYTES_PER_ELEMENT);
    return this.heap.list(struct, list(count), this.heap.u32(count));
  }
}
