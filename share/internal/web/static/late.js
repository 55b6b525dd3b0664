// A file goes up as soon as it is chosen, so a protection that is typed afterwards must catch up with it.
import { base, call } from "./api.js";

/** @typedef {"passphrase" | "maxDownloads"} Name */

/** The protections of one file in the list. It gains those that it lacks, and never loses or changes one that is settled. */
export class Protections {
  /** What the server has. */
  #sent;
  /** @type {Set<string>} */
  #open;
  #last = Promise.resolve();

  /** @param {Record<Name, string>} chosen with the file */
  constructor(chosen) {
    this.wanted = { ...chosen };
    this.#sent = { ...chosen };
    this.#open = new Set(Object.entries(chosen).flatMap(([name, value]) => (value ? [] : name)));
  }

  /**
   * @param {string} name of a field of the form
   * @param {string} value
   * @param {boolean} final whether the typing has ended
   * @returns {boolean} whether the file takes it
   */
  offer(name, value, final) {
    if (!this.#open.has(name) || !value) return false;
    this.wanted[/** @type {Name} */ (name)] = value;
    if (final) this.#open.delete(name);
    return true;
  }

  get pending() {
    return this.wanted.passphrase !== this.#sent.passphrase || this.wanted.maxDownloads !== this.#sent.maxDownloads;
  }

  /**
   * Tells the server what it lacks, one request at a time.
   * @param {string} id of the file
   * @returns {Promise<void>}
   */
  save(id) {
    const send = async () => {
      while (this.pending) {
        const { passphrase, maxDownloads } = this.wanted;
        await call("PUT", `${base}/api/entry/${id}`, {
          passphrase: passphrase === this.#sent.passphrase ? null : passphrase,
          maxDownloads: maxDownloads === this.#sent.maxDownloads ? null : Number(maxDownloads),
        });
        this.#sent = { passphrase, maxDownloads };
      }
    };
    return (this.#last = this.#last.then(send, send));
  }

  /** @returns {string[]} what the file has, in words */
  describe() {
    const { passphrase, maxDownloads } = this.#sent;
    return [passphrase ? "passphrase" : "no passphrase", ...(maxDownloads ? [`download limit ${maxDownloads}`] : [])];
  }
}
