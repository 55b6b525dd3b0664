// A client of the tus protocol: it sends a file in pieces, and resumes after a cut, a restart or a reload.
import { explain } from "./api.js";

const largestPiece = 32 * 2 ** 20; // well under the 100 MB of the common proxies
const smallestPiece = 64 * 2 ** 10;
const stallMs = 90_000;
const mostFailures = 20; // in a row: about five minutes

/** A request that failed. Status 0 means that no answer came. */
export class Failure extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {boolean} ours whether the server answered, and not something on the way
   */
  constructor(status, message, ours) {
    super(message);
    this.status = status;
    this.ours = ours;
  }

  get passing() {
    return [0, 408, 409, 423, 429].includes(this.status) || (this.status >= 500 && this.status !== 507);
  }
}

export class Upload {
  #url = "";
  #piece = largestPiece;
  #streak = 0;
  /** Pieces grow again after this many went through, since a cut may have had another cause than their size. */
  #growAfter = 16;
  #cancelled = false;
  /** Ends the request or the pause that is under way. */
  #interrupt = () => {};

  /** @type {(bytes: number) => void} */
  onProgress = () => {};
  /** @type {(failure: Failure) => void} */
  onPause = () => {};

  /**
   * @param {File} file
   * @param {string} endpoint
   * @param {Record<string, string>} metadata
   * @param {string} memoryKey under which a later page finds this upload; empty to keep nothing
   */
  constructor(file, endpoint, metadata, memoryKey) {
    this.file = file;
    this.endpoint = endpoint;
    this.metadata = metadata;
    this.memoryKey = memoryKey;
  }

  /**
   * Sends what the server lacks. It may be called again after it fails.
   * @returns {Promise<string>} the file's ID
   */
  async send() {
    this.#url ||= this.#storage((storage) => storage.getItem(this.memoryKey)) ?? "";
    for (let failures = 0, furthest = 0; ; ) {
      try {
        let answer = await this.#open();
        for (let offset; (offset = Number(answer.getResponseHeader("Upload-Offset"))) < this.file.size; ) {
          if (offset > furthest) [failures, furthest] = [0, offset];
          this.onProgress(offset);
          answer = await this.#sendPiece(offset);
        }
        this.#forget();
        return String(answer.getResponseHeader("Entry-Id"));
      } catch (failure) {
        if (this.#cancelled || !(failure instanceof Failure)) throw failure;
        if (!failure.passing || ++failures > mostFailures) throw failure;
        await this.file.slice(0, 1).arrayBuffer().catch(() => {
          throw new Error("The file has changed or cannot be read. Choose it again.");
        });
        this.onPause(failure);
        await this.#pause(Math.min(250 * 2 ** failures, 20_000));
      }
    }
  }

  /** Stops for good, and lets the server drop what it has. */
  cancel() {
    this.#cancelled = true;
    this.#interrupt();
    // If this fails, the server drops the upload a day later.
    if (this.#url) fetch(this.#url, { method: "DELETE", headers: { "Tus-Resumable": "1.0.0" } }).catch(() => {});
    this.#forget();
  }

  /** @returns {Promise<XMLHttpRequest>} an answer that tells the offset */
  async #open() {
    if (this.#url) {
      try {
        return await this.#request("HEAD", this.#url, {});
      } catch (failure) {
        if (!(failure instanceof Failure) || failure.status !== 404) throw failure;
        this.#forget();
      }
    }
    const pairs = Object.entries(this.metadata).filter(([, value]) => value);
    const answer = await this.#request("POST", this.endpoint, {
      "Upload-Length": String(this.file.size),
      "Upload-Metadata": pairs.map(([key, value]) => `${key} ${base64(value)}`).join(","),
    });
    // Only the path, since a server behind a proxy may not know its own address.
    this.#url = new URL(String(answer.getResponseHeader("Location")), location.href).pathname;
    this.#storage((storage) => storage.setItem(this.memoryKey, this.#url));
    return answer;
  }

  /**
   * @param {number} offset
   * @returns {Promise<XMLHttpRequest>}
   */
  async #sendPiece(offset) {
    const headers = { "Upload-Offset": String(offset), "Content-Type": "application/offset+octet-stream" };
    const piece = this.file.slice(offset, offset + this.#piece);
    try {
      const answer = await this.#request("PATCH", this.#url, headers, piece, offset);
      if (++this.#streak === this.#growAfter) {
        [this.#piece, this.#streak, this.#growAfter] = [Math.min(2 * this.#piece, largestPiece), 0, 2 * this.#growAfter];
      }
      return answer;
    } catch (failure) {
      // A proxy with a low limit answers 413, 400 or 502, or drops the connection, and may have passed a part on.
      if (!(failure instanceof Failure) || (failure.ours && failure.status !== 400) || piece.size <= smallestPiece) throw failure;
      [this.#piece, this.#streak] = [Math.max(Math.floor(piece.size / 2), smallestPiece), 0];
      return this.#request("HEAD", this.#url, {});
    }
  }

  /**
   * Uses XMLHttpRequest, since fetch does not report an upload's progress.
   * @param {string} method
   * @param {string} url
   * @param {Record<string, string>} headers
   * @param {Blob} [body]
   * @param {number} [offset] of the body in the file
   * @returns {Promise<XMLHttpRequest>}
   */
  #request(method, url, headers, body, offset = 0) {
    return new Promise((resolve, reject) => {
      if (this.#cancelled) return reject(new Error("Cancelled."));
      const request = new XMLHttpRequest();
      this.#interrupt = () => request.abort();
      let stall = setTimeout(this.#interrupt, stallMs);
      request.open(method, url);
      for (const [name, value] of Object.entries({ "Tus-Resumable": "1.0.0", ...headers })) request.setRequestHeader(name, value);
      request.upload.onprogress = (event) => {
        clearTimeout(stall);
        stall = setTimeout(() => request.abort(), stallMs);
        this.onProgress(offset + event.loaded);
      };
      request.onloadend = () => {
        clearTimeout(stall);
        const { status, responseText } = request;
        if (status >= 200 && status < 300) return resolve(request);
        const message = status ? explain(status, request.getResponseHeader("Content-Type"), responseText) : "The connection was lost.";
        reject(new Failure(status, message, request.getResponseHeader("Tus-Resumable") !== null));
      };
      request.send(body);
    });
  }

  /**
   * @param {number} ms
   * @returns {Promise<unknown>} after that long, or as soon as the network is back
   */
  #pause(ms) {
    return new Promise((resolve) => {
      this.#interrupt = () => resolve(null);
      setTimeout(resolve, ms);
      addEventListener("online", resolve, { once: true });
    });
  }

  #forget() {
    this.#url = "";
    this.#storage((storage) => storage.removeItem(this.memoryKey));
  }

  /**
   * @template T
   * @param {(storage: Storage) => T} use
   * @returns {T | undefined} nothing where the browser refuses storage
   */
  #storage(use) {
    try {
      return this.memoryKey ? use(localStorage) : undefined;
    } catch {
      return undefined;
    }
  }
}

/**
 * @param {string} text
 * @returns {string} its UTF-8 in Base64
 */
function base64(text) {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)));
}
