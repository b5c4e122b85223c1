// A Web Worker with its own instance of the library. It answers one request at a time: see src/browser.rs.

let library;
// An address for each stage of the request's work.
let permits;

const bytesAt = (start, length) => new Uint8Array(library.memory.buffer, start >>> 0, length >>> 0);

const deepmate = {
  now: () => performance.now(),
  send(kindStart, kindLength, start, length) {
    const body = bytesAt(start, length).slice();
    postMessage({ kind: new TextDecoder().decode(bytesAt(kindStart, kindLength)), body }, [body.buffer]);
  },
  // A busy worker gets no messages, and shared memory needs headers that a static host does not send.
  // So the page stops a stage by revoking the address of an empty blob.
  is_stopped(stage) {
    const probe = new XMLHttpRequest();
    probe.open("GET", permits[stage], false);
    try {
      probe.send();
    } catch {
      return true;
    }
    return false;
  },
};

onmessage = ({ data }) => {
  try {
    library ??= new WebAssembly.Instance(data.module, { deepmate }).exports;
    permits = data.permits;
    const start = library.reserve(data.request.byteLength);
    bytesAt(start, data.request.byteLength).set(new Uint8Array(data.request));
    library.respond(start, data.request.byteLength, data.hashMb);
  } catch (error) {
    postMessage({ kind: "trap", cause: error.message });
  }
};
