import { basename, relative, resolve } from 'node:path'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Dialect } from './dialects.js'
import { fitsWildcard } from './pattern.js'

/** A matcher of any dialect. The names are tried on a target and its aliases, the pattern on the target alone. */
export interface Matcher {
  names: readonly string[]
  pattern?: RegExp
}

const EVERYTHING = new Set(['', '*', '.*'])
const PLAIN_LIST = /^[\w\- ,|]+$/

/** Gives `undefined` for a matcher that fits everything, and throws a SyntaxError for a broken one. */
export function parseMatcher(written: string, dialect: Dialect): Matcher | undefined {
  const text = written.trim()
  if (EVERYTHING.has(text)) return undefined
  if (dialect.matchesNamesExactly) {
    return PLAIN_LIST.test(text) ? { names: tidy(text.split(/[|,]/)) } : { names: [], pattern: new RegExp(text) }
  }
  const names = /^[\^(]/.test(text) ? [text] : tidy(alternativesOf(text))
  if (names.some((name) => EVERYTHING.has(name))) return undefined
  return names.length === 0 ? { names } : { names, pattern: new RegExp(names.join('|')) }
}

function tidy(entries: string[]): string[] {
  return entries.map((entry) => entry.trim()).filter(Boolean)
}

/** Splits at each `|` that is not escaped and stands outside brackets and parentheses. */
function alternativesOf(text: string): string[] {
  const entries: string[] = []
  let start = 0
  let depth = 0
  let isInClass = false
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '\\') at++
    else if (isInClass) isInClass = char !== ']'
    else if (char === '[') isInClass = true
    else if (char === '(') depth++
    else if (char === ')') depth--
    else if (char === '|' && depth === 0) {
      entries.push(text.slice(start, at))
      start = at + 1
    }
  }
  return [...entries, text.slice(start)]
}

/** A hook's `if`, such as `Bash(git *)` or `Edit(*.ts)`. Where it cannot tell, the hook runs. */
export function fitsCondition(rule: string, toolNames: readonly string[], input: Fields, cwd: string): boolean {
  const [, tool = rule, specifier] = /^([^(]+)\((.*)\)$/s.exec(rule.trim()) ?? []
  if (!toolNames.some((name) => fitsWildcard(tool.trim(), name))) return false
  if (specifier === undefined) return true
  const { command, file_path: file } = input
  if (typeof command === 'string') return fitsCommand(specifier.replace(/:\*$/, ' *'), command)
  if (typeof file !== 'string') return true
  const path = resolve(cwd, file)
  const glob = specifier.replace(/^\.\//, '').replaceAll('**/', '*')
  return [path, relative(cwd, path), basename(path)].some((spelling) => fitsWildcard(glob, spelling))
}

function fitsCommand(glob: string, command: string): boolean {
  if (/\$\(|`/.test(command)) return true
  return [command, ...command.split(/[;&|()\n]/)]
    .map((part) =>
      part
        .trim()
        .replace(/^(\w+=\S*\s+)+/, '')
        .replaceAll(/\s+/g, ' '),
    )
    .some((part) => fitsWildcard(glob, part) || fitsWildcard(glob, `${part} `))
}
