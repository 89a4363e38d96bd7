import { define } from './define.js'

const nativeExec = RegExp.prototype.exec

let last: RegExpExecArray | undefined

const STATICS: [names: string[], read: (match: RegExpExecArray) => string | undefined][] = [
  [['input', '$_'], ({ input }) => input],
  [['lastMatch', '$&'], (match) => match[0]],
  [['lastParen', '$+'], (match) => match.slice(1).at(-1)],
  [['leftContext', '$`'], ({ input, index }) => input.slice(0, index)],
  [['rightContext', "$'"], (match) => match.input.slice(match.index + match[0].length)],
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((group): (typeof STATICS)[number] => [[`$${group}`], (match) => match[group]]),
]

/** A test for the runtime's own use, which leaves the mod's last match as it is. */
export function isMatch(pattern: RegExp, text: string): boolean {
  return nativeExec.call(pattern, text) !== null
}

/** Adds `RegExp.$1` and its kin, which describe the last match. */
export function installRegExpStatics(): void {
  for (const [names, read] of STATICS) {
    for (const name of names) Object.defineProperty(RegExp, name, { get: () => (last && read(last)) ?? '' })
  }
}

/**
 * Freezes `RegExp.prototype`, which `lockdown` leaves open, before any code of a plugin runs. Noting each match slows
 * every regular expression, so it is done only for a plugin whose code mentions one of the statics.
 */
export function sealRegExp(notesMatches: boolean): void {
  if (notesMatches && !Object.isFrozen(RegExp.prototype)) {
    define(RegExp.prototype, {
      exec(this: RegExp, text: string): RegExpExecArray | null {
        const match = nativeExec.call(this, text)
        if (match) last = match
        return match
      },
    })
    Object.freeze(RegExp.prototype.exec)
  }
  Object.freeze(RegExp.prototype)
}
