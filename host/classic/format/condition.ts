import { homedir } from 'node:os'
import { basename, parse, relative, resolve } from 'node:path'
import ignore from 'ignore'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { fitsWildcard } from './pattern.js'
import { commandsIn } from './shell-words.js'

/** A hook's `if`: one of Claude Code's permission rules, such as `Bash(git *)` or `Edit(*.ts)`. */
export interface HookCondition {
  tool: string
  specifier: string | undefined
}

const LONGEST_JUDGED_CHARS = 10_000
/** What the shell fills in later, but for the variables that cannot hold a command. */
const EXPANSION = /`|\$(?!(?:HOME|PWD|OLDPWD|PATH|USER|TMPDIR)\b)[\w{(@*'"]/
const KEYWORD_OR_ASSIGNMENT = /^(?:if|then|elif|else|while|until|do|!|\{)$|^\w+\+?=/
/** These run some later word as a command. */
const WRAPPERS = new Set(
  'builtin command coproc env exec function nice nohup stdbuf sudo time timeout xargs'.split(' '),
)

/** Gives `undefined` for anything but exactly one rule. */
export function parseCondition(rule: string): HookCondition | undefined {
  const [, tool, specifier] = /^([^\s(|,]+)\s*(?:\((.*)\))?$/s.exec(rule.trim().replaceAll('\u00a0', ' ')) ?? []
  if (tool === undefined || /\)\s*(?:\|\|?|&&|,)\s*\w+\(/.test(specifier ?? '')) return undefined
  return { tool, specifier: specifier === '' || specifier === '*' ? undefined : specifier }
}

/** Where it cannot be told whether the call fits, it does. */
export function fitsCondition(
  { tool, specifier }: HookCondition,
  toolNames: readonly string[],
  input: Fields,
  cwd: string,
): boolean {
  const isWholeServer = tool.startsWith('mcp__') && tool.split('__').length === 2
  if (!toolNames.some((name) => fitsWildcard(tool, name) || (isWholeServer && name.startsWith(`${tool}__`))))
    return false
  if (specifier === undefined) return true
  const { command, url } = input
  if (typeof command === 'string') return fitsCommand(specifier.replace(/:\*$/, ' *'), command)
  const file = input.file_path ?? input.notebook_path
  if (typeof file === 'string') return fitsPath(specifier, file, cwd)
  const host = typeof url === 'string' && specifier.startsWith('domain:') && URL.parse(url)?.hostname
  if (host) return fitsWildcard(specifier.toLowerCase(), `domain:${host.replace(/\.$/, '')}`)
  const name = input.subagent_type ?? input.skill
  return typeof name !== 'string' || fitsGlob(specifier.replace(/:\*$/, '*'), name)
}

function fitsCommand(glob: string, command: string): boolean {
  if (command.length > LONGEST_JUDGED_CHARS || EXPANSION.test(command)) return true
  // An apostrophe in a comment or a here-document would hide the lines after it.
  const scripts = /#|<</.test(command) ? [command, ...command.split('\n')] : [command]
  const texts = scripts.flatMap(commandsIn).flatMap((all) => {
    const words = all.slice(all.findIndex((word) => !KEYWORD_OR_ASSIGNMENT.test(word)))
    return WRAPPERS.has(words[0]!) ? words.map((_, start) => words.slice(start).join(' ')) : [words.join(' ')]
  })
  const asWritten = command.split(/[;&|()\n]/).filter(() => /['"<>]/.test(glob))
  return [command, ...texts, ...asWritten].some((text) => fitsGlob(glob, text.trim()))
}

/** `git *` takes in a bare `git`. */
function fitsGlob(glob: string, text: string): boolean {
  return fitsWildcard(glob, text) || fitsWildcard(glob, `${text} `)
}

/** A pattern of `.gitignore`, in any case. `//x` starts at the root of the disk, `~/x` at home, `/x` at the project. */
function fitsPath(specifier: string, file: string, cwd: string): boolean {
  const path = resolve(cwd, file.replace(/^~(?=\/)/, homedir))
  const root = specifier.startsWith('//') ? parse(path).root : specifier.startsWith('~/') ? homedir() : cwd
  const pattern = specifier.replace(/^[/~](?=\/)|^\.\//, '')
  const inside = relative(root, path)
  // A bare name such as `.env` also fits a file outside the project.
  const tested = ignore.isPathValid(inside) ? inside : !pattern.includes('/') && basename(path)
  return tested !== false && ignore.isPathValid(tested) && ignore().add(pattern).ignores(tested)
}
