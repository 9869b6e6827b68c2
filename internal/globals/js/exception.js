/** @type {Record<string, number>} */
const codes = { InvalidCharacterError: 5, AbortError: 20, QuotaExceededError: 22, TimeoutError: 23, DataCloneError: 25 };

class DOMException extends Error {
  /** @param {string} message @param {string} name */
  constructor(message = "", name = "Error") {
    super(message);
    Object.defineProperty(this, "name", { value: name, writable: true, configurable: true });
  }

  get code() {
    return codes[this.name] ?? 0;
  }
}

module.exports = { DOMException };
