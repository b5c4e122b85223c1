// A Web Worker that is started when it is needed, and replaced when it has failed.

const LESS_MEMORY = "Choose less Memory under More options, or close other tabs.";
const OUT_OF_MEMORY = 507;

async function compile() {
  const response = await fetch(new URL("deepmate.wasm", import.meta.url));
  if (!response.ok) throw new Error(`status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

let compiled;

function library() {
  return (compiled ??= compile().catch(({ message }) => {
    compiled = null;
    throw new Error(`The solver cannot be loaded (${message}). It needs a browser of 2023 or later.`);
  }));
}

// The download begins with the page. A failure shows at the first request.
library().catch(() => {});

export const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

export class Thread {
  #worker;
  #hashMb;
  // Settles once all requests so far have.
  idle = Promise.resolve();

  // `parts` make the body. `onNews` gets what comes before the reply, and `permits` keep the work going.
  ask(address, parts, { hashMb, permits, onNews }) {
    const reply = this.idle.then(async () => {
      if (hashMb !== this.#hashMb) this.end();
      this.#hashMb = hashMb;
      const worker = (this.#worker ??= new Worker(new URL("worker.js", import.meta.url)));
      const loaded = Promise.all([library(), new Blob([address, "\n", ...parts]).arrayBuffer()]);
      const post = ([module, request]) => worker.postMessage({ module, request, hashMb, permits }, [request]);
      return (await Promise.all([this.#reply(onNews), loaded.then(post)]))[0];
    });
    this.idle = reply.catch(() => {});
    return reply;
  }

  #reply(onNews) {
    return new Promise((resolve, reject) => {
      let panic;
      const fail = (message) => {
        this.end();
        reject(new Error(message));
      };
      this.#worker.onerror = () => fail("The solver cannot be started. Load the page again.");
      this.#worker.onmessage = ({ data: { kind, body, cause } }) => {
        if (kind === "reply") {
          resolve(parse(body));
        } else if (kind === "refusal") {
          const [status, text] = parse(body);
          if (status === OUT_OF_MEMORY) fail(`The browser has too little memory: ${text}. ${LESS_MEMORY}`);
          else reject(new Error(text));
        } else if (kind === "panic") {
          panic = new TextDecoder().decode(body);
        } else if (kind === "trap") {
          // Rust aborts without a panic when an allocation fails.
          fail(panic ? `A bug in deepmate: ${panic}` : `The browser has too little memory (${cause}). ${LESS_MEMORY}`);
        } else {
          onNews(kind, body);
        }
      };
    });
  }

  // A request that is under way gets no reply.
  end() {
    this.#worker?.terminate();
    this.#worker = null;
  }
}
