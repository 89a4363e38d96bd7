import { dirname, resolve } from 'node:path'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { eventRow } from '../../../runtime/contract/table.js'
import { endpointOf } from './hosts.js'
import type { GrantName } from './names.js'
import { entryLocation, realLocation } from './paths.js'
import { isLoaderVariable } from './programs.js'

/** One thing that a call must be allowed. With no `target`, only the grant without a scope allows it. */
export interface Need {
  grant: GrantName
  /** In the form that scopes are compared with: a real path, a program's file, `host:port` or a name. */
  target?: string
  /** The entry to suggest, where people would not write the target. */
  entry?: string
  /** Set where the call has no target of its own, so that the grant allows it with whatever scope. */
  isAnyScope?: true
  /** Why the need is wider than the caller would expect. */
  because?: string
}

/** Where a call is made: what its paths and programs stand for. */
export interface Place {
  readonly cwd: string
  locate(program: string, cwd: string): string
  /** The file of the program that a token of `$.process.open` stands for. */
  readonly heldPrograms: ReadonlyMap<unknown, string>
}

export interface HttpTarget {
  url: string
  socketPath?: string | undefined
}

type Rule = (input: Fields, place: Place) => (Need | Promise<Need>)[]

/** A process's own folder shows its environment and memory, which no single grant stands for. */
const PROCESS_FOLDER = /^\/proc\/\d+(\/|$)/

export function pathNeed(grant: 'read' | 'write' | 'socket', realPath: string): Need {
  return PROCESS_FOLDER.test(realPath)
    ? { grant: 'all', because: "The path shows a process's environment and memory." }
    : { grant, target: realPath }
}

export function variableNeeds(names: readonly string[]): Need[] {
  return names
    .filter(isLoaderVariable)
    .map((name) => ({ grant: 'run', because: `Setting ${name} can make a program run other code.` }))
}

export async function httpNeed({ url, socketPath }: HttpTarget, place: Place): Promise<Need> {
  if (socketPath !== undefined) return followed('socket', socketPath, place)
  const target = endpointOf(url)
  return { grant: 'net', target, entry: target?.replace(/:(80|443)$/, '') }
}

/** The folder at which `$.fs.ancestors` ends. */
export function innermostFolder({ of }: Fields, cwd: string): string {
  return typeof of === 'string' ? dirname(resolve(cwd, of)) : cwd
}

function located(locate: (path: string) => Promise<string>) {
  return (grant: 'read' | 'write' | 'socket', path: unknown, { cwd }: Place): Promise<Need> =>
    locate(resolve(cwd, String(path))).then(
      (realPath) => pathNeed(grant, realPath),
      () => ({ grant, because: 'The path cannot be followed to its end.' }),
    )
}

const followed = located(realLocation)
const unfollowed = located(entryLocation)

const reads: Rule = ({ path }, place) => [followed('read', path, place)]
const variable: Rule = ({ name }) => [{ grant: 'env', target: String(name) }]

function starts(argv: unknown, options: unknown, place: Place): Need[] {
  const { cwd = '', env = {} } = (options ?? {}) as { cwd?: string; env?: object }
  const [program = ''] = argv as string[]
  const target = place.locate(program, resolve(place.cwd, cwd))
  const entry = place.locate(program, place.cwd) === target ? program : target
  return [{ grant: 'run', target, entry }, ...variableNeeds(Object.keys(env))]
}

const held: Rule = ({ token }, { heldPrograms }) => {
  const target = heldPrograms.get(token)
  return [target === undefined ? { grant: 'run', isAnyScope: true } : { grant: 'run', target }]
}

const usesTool: Rule = ({ tool }) => [{ grant: 'tools', target: String(tool) }]

/** The events whose needs depend on their input. Each other event needs the grant of its row. */
const RULES = new Map<string, Rule>(
  Object.entries({
    'fs.read': reads,
    'fs.list': reads,
    'fs.stat': reads,
    'fs.exists': reads,
    'fs.ancestors': (input, place) => [followed('read', innermostFolder(input, place.cwd), place)],
    'fs.write': ({ path }, place) => [followed('write', path, place)],
    'fs.remove': ({ path }, place) => [unfollowed('write', path, place)],
    'fs.copy': ({ from, to }, place) => [followed('read', from, place), followed('write', to, place)],
    'fs.rename': ({ from, to }, place) => [
      unfollowed('read', from, place),
      unfollowed('write', from, place),
      unfollowed('write', to, place),
    ],
    'process.run': ({ argv, init }, place) => starts(argv, init, place),
    'process.spawn': (input, place) => starts(input.argv, input, place),
    'process.open': (input, place) => starts(input.argv, input, place),
    'process.hookEnv': () => [{ grant: 'run', isAnyScope: true }],
    'process.send': held,
    'process.read': held,
    'process.signal': held,
    'process.end': held,
    'process.close': held,
    'http.fetch': ({ url, init }, place) => [
      httpNeed({ url: String(url), socketPath: (init as Partial<HttpTarget> | undefined)?.socketPath }, place),
    ],
    'env.get': variable,
    'env.set': variable,
    'audio.play': ({ clip }, place) => {
      const { url } = clip as Partial<HttpTarget>
      return [{ grant: 'audio' }, ...(url === undefined ? [] : [httpNeed({ url }, place)])]
    },
  } satisfies Record<string, Rule>),
)

export function needsOf(event: string, input: Fields, place: Place): Promise<Need[]> {
  const grant = eventRow(event)?.grant as GrantName | undefined
  const rule = RULES.get(event) ?? (grant === 'tools' && 'tool' in input ? usesTool : undefined)
  if (rule) return Promise.all(rule(input, place))
  return Promise.resolve(grant === undefined ? [] : [{ grant, isAnyScope: true }])
}
