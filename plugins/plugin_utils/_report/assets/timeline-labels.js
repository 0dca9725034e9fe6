// Shortens the names of lanes. The words that tell a name from the others are the last to go.
class LaneLabels {
  constructor(names, context) {
    this.names = names;
    this.context = context;
    this.branchingPrefixes = null;
  }

  static wordsOf(name) {
    return name.match(/\p{L}+|\d+|./gsu) ?? [];
  }

  // Finds the beginnings of names after which those names go on in different ways.
  findBranchingPrefixes() {
    const nextWords = new Map();
    const branching = new Set();
    for (const name of this.names) {
      let prefix = "";
      for (const word of [...LaneLabels.wordsOf(name), ""]) {
        if (!nextWords.has(prefix)) nextWords.set(prefix, word);
        if (nextWords.get(prefix) !== word) branching.add(prefix);
        prefix += word;
      }
    }
    return branching;
  }

  shortened(name, width) {
    const fits = text => this.context.measureText(text).width <= width;
    if (fits(name)) return name;
    this.branchingPrefixes ??= this.findBranchingPrefixes();
    const words = LaneLabels.wordsOf(name);
    const isKept = words.map((_, index) => this.branchingPrefixes.has(words.slice(0, index).join("")));
    const label = () => words.map((word, index) => isKept[index] ? word : "…").join("").replace(/…+/g, "…");
    if (!isKept.includes(true)) isKept[0] = true;
    // The room that is left goes to the words that say what those numbers count, and then to the rest in order.
    const indices = [...words.keys()].filter(index => !isKept[index]);
    const namesNumber = index => isKept[index + 1] && /\d/.test(words[index + 1]);
    for (const index of new Set([...indices.filter(namesNumber).reverse(), ...indices])) {
      isKept[index] = true;
      if (fits(label())) continue;
      isKept[index] = false;
      break;
    }
    return label();
  }
}
