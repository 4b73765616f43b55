// Each class's place and number key. They stay as they are when somebody else changes the classes.

export const NUMBER_KEYS = [..."1234567890"];

const isDigit = (name) => /^\d$/.test(name);

export class Places {
  constructor(classes) {
    this.classes = classes;
    /** Every class that has had a place, so also those that have since been merged away. */
    this.names = [...classes];
    /** How many of them were there at the start. */
    this.first = classes.length;
    this.keys = new Map(classes.filter(isDigit).map((name) => [name, name]));
    this.#giveKeys();
  }

  follow(classes) {
    classes.forEach((name, at) => {
      if (this.names.includes(name)) return;
      const old = this.classes[at];
      const isRename = classes.length === this.classes.length && !classes.includes(old);
      if (!isRename) return this.names.push(name);
      this.names[this.names.indexOf(old)] = name;
      for (const [key, holder] of this.keys) if (holder === old) this.keys.set(key, name);
    });
    this.classes = classes;
    this.#giveKeys();
  }

  /** The class that a number key answers with. None does where that digit could be the start of a longer name. */
  keyed(key) {
    const name = this.keys.get(key);
    const isUnclear = this.classes.some((other) => other !== key && other.startsWith(key));
    return isUnclear || !this.classes.includes(name) ? undefined : name;
  }

  #giveKeys() {
    const free = NUMBER_KEYS.filter((key) => !this.keys.has(key));
    const served = new Set(this.keys.values());
    const waiting = this.names.filter((name) => !served.has(name)).slice(0, free.length);
    waiting.forEach((name, at) => this.keys.set(free[at], name));
  }
}
