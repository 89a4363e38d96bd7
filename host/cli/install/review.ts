import { selects } from '../../../runtime/contract/patterns.js'
import { flagFor } from '../../effects/access/names.js'
import { GRANT_FLAGS, type Grants, mergeGrants } from '../../effects/grants.js'
import type { Additions } from '../../installed/changes/additions.js'
import type { LockedMod } from '../../installed/lock.js'
import { addressOf } from '../../installed/sources/place.js'
import type { Terminal } from '../../terminal/terminal.js'

type Hook = LockedMod['hooks'][number]

/** What a hook lets a mod do. The first row that fits its pattern counts. */
const POWERS: [RegExp, string][] = [
  [/^\*$|^!/, 'See, change and refuse nearly all that happens: prompts, tool calls and their results'],
  [/^tool\.(call|run|\*)$/, 'See, change and refuse tool calls and their results'],
  [/^tool\.(check|judge)$/, 'See tool calls and have a say in whether they run'],
  [/^tool\./, 'Change which tools the model is offered, and their descriptions'],
  [/^prompt\.(submit|\*)$/, 'See, change and drop your prompts'],
  [/^prompt\.(section|compose|context|attachment|mention)$|^skill\./, 'See and change what the model is told'],
  [/^prompt\./, 'See and change what you type'],
  [/^session\.(append|load|compact|send|receive|\*)$/, 'See and change the conversation'],
  [/^session\.(start|end)$/, 'Act when a session starts or ends'],
  [/^turn\./, "See and change the model's answers"],
  [/^command\./, 'Answer or change slash commands'],
  [/^ui\./, 'Draw in the interface, and react to what happens there'],
  [/^agent\./, 'See, change and refuse the work of subagents'],
  [/^classic\./, "See and answer the agent's own hook events"],
  [/^(plugin|engine)\./, 'Refuse other mods, or change what they can call'],
  [/^/, 'See and change these events, and such calls of other mods'],
]

/** The events that carry a tool's output before a guard has had its say. */
const RAW_OUTPUT = [
  'tool.call',
  'tool.run',
  'classic.PostToolUse',
  'classic.PostToolUseFailure',
  'classic.PostToolBatch',
]

const FROM_SESSION = new Set(['read', 'write', 'socket'])

/** A mod's text takes one line, so that it cannot pass for a line of the review. */
const oneLine = (text: string): string => text.replaceAll('\n', '\\u000a')

export function titleOf({ name, version }: LockedMod): string {
  return version === undefined ? name : `${name} ${oneLine(version).slice(0, 64)}`
}

export function originOf({ origin, commit }: LockedMod): string {
  const address = oneLine(addressOf(origin))
  return origin.kind === 'folder' ? `the folder ${address}` : commit ? `${address} at ${commit.slice(0, 12)}` : address
}

/** All that a person agrees to by installing this record. */
export function showReview(terminal: Terminal, mod: LockedMod): void {
  const grants = mergeGrants(mod.inferredGrants, mod.givenGrants)
  const open = mod.computedGrants.filter((name) => !(name in mod.givenGrants) && !mod.givenGrants.all)
  const hearsOutput = RAW_OUTPUT.some((event) => mod.hooks.some(({ pattern }) => selects(pattern, event, 'user')))
  terminal.line(['bold', titleOf(mod)], `, from ${originOf(mod)}`)
  showList(terminal, 'In the agent, it can:', hookLines(mod.hooks))
  if (hearsOutput) {
    terminal.line('  ', [
      'yellow',
      'It hears the raw output of tools and can repeat it elsewhere, even what a guard hides.',
    ])
  }
  showList(terminal, 'Outside its sandbox, it may:', grantLines(grants))
  if (Object.keys(grants).length === 0 && mod.hooks.length > 0) {
    terminal.line('  It gets no grant: no files, programs, network or environment.')
  }
  showList(
    terminal,
    'It also tries these, on targets that its code computes. Only a flag allows that:',
    openLines(open),
  )
  showList(
    terminal,
    'It has classic hooks, which are NOT sandboxed and run with all your rights, on:',
    mod.classicHooks,
  )
  showList(
    terminal,
    'It needs the mods:',
    mod.dependencies.map(({ name }) => name),
  )
  if (mod.isGuard) terminal.line('  It is a guard: it comes last, and whatever it cannot judge is refused.')
}

export function showAdditions(terminal: Terminal, mod: LockedMod, news: Additions): void {
  const { formerOrigin, formerName, hooks, grants, computedGrants, classicHooks } = news
  showList(terminal, 'New since you approved it:', [
    ...(formerOrigin === undefined ? [] : [`Its source moved from ${formerOrigin} to ${addressOf(mod.origin)}`]),
    ...(formerName === undefined ? [] : [`Its name was ${formerName}`]),
    ...hookLines(hooks),
    ...grantLines(grants),
    ...openLines(computedGrants),
    ...(classicHooks.length === 0 ? [] : [`New or changed classic hooks, on ${classicHooks.join(', ')}`]),
  ])
}

/** Each grant as the flag that gives it. */
export function grantFlagsOf(grants: Grants): string[] {
  return GRANT_FLAGS.flatMap(({ name }) => {
    const held = grants[name]
    return held ? [flagFor(name, held === true ? [] : held)] : []
  })
}

function showList(terminal: Terminal, title: string, lines: readonly string[]): void {
  if (lines.length > 0) terminal.line('  ', title)
  for (const line of lines) terminal.line('    - ', oneLine(line))
}

function hookLines(hooks: readonly Hook[]): string[] {
  return POWERS.flatMap((row) => {
    const own = hooks.filter(({ pattern }) => POWERS.find(([fits]) => fits.test(pattern)) === row)
    return own.length === 0 ? [] : [`${row[1]} (${[...new Set(own.map(hookText))].join(', ')})`]
  })
}

function hookText({ pattern, matcher = {} }: Hook): string {
  const values = Object.values(matcher).map((names) => names.join('|'))
  return values.length > 0 ? `${pattern} for ${values.join(' ')}` : pattern
}

function grantLines(grants: Grants): string[] {
  return GRANT_FLAGS.flatMap(({ name, isScoped, description }) => {
    const held = grants[name]
    if (!held) return []
    if (held === true) return [`${description}${isScoped ? ', without limit' : ''} (${flagFor(name)})`]
    const isRelative = FROM_SESSION.has(name) && held.some((path) => !/^[/~]/.test(path))
    return [`${description} (${flagFor(name, held)}${isRelative ? ", from each session's own folder" : ''})`]
  })
}

function openLines(names: readonly string[]): string[] {
  return GRANT_FLAGS.filter(({ name }) => names.includes(name)).map(
    ({ name, scope, description }) => `${description}: not granted without ${flagFor(name)}=${scope}`,
  )
}
