import type { Footprint } from '../../../runtime/base/module-graph.js'
import { eventRow, methodRow } from '../../../runtime/contract/table.js'
import { endpointOf } from './hosts.js'
import { flagFor, type GrantName } from './names.js'

export interface NeededGrant {
  name: GrantName
  /** The targets that the source spells out. Empty for a grant that has no scope. */
  scope: string[]
  /** Whether the source also computes a target, so that `scope` may be too narrow. */
  isComputed: boolean
  /** A flag that allows all of the calls. */
  flag: string
  /** The methods of `$` that need it. */
  methods: string[]
}

/** What the first argument of a call says of a grant's scope: its entry, `null` if it adds none, or nothing. */
type Reading = (literal: string | undefined) => string | null | undefined

const asWritten: Reading = (literal) => literal
const unknown: Reading = () => undefined
const none: Reading = () => null

const FIRST_ARGUMENT: Partial<Record<GrantName, Reading>> = {
  read: asWritten,
  write: asWritten,
  run: asWritten,
  env: asWritten,
  tools: asWritten,
  net: (url) => endpointOf(url ?? '')?.replace(/:(80|443)$/, ''),
}

/** The methods that the first argument and the row's grant do not describe. */
const EXCEPTIONS = new Map<string, Partial<Record<GrantName, Reading>>>([
  ['fs.copy', { read: asWritten, write: unknown }],
  ['fs.rename', { read: asWritten, write: unknown }],
  ['ui.ask', {}],
  ...['hookEnv', 'send', 'read', 'signal', 'end', 'close'].map((name) => [`process.${name}`, { run: none }] as const),
])

function readingsOf(method: string): [GrantName, Reading][] {
  const exception = EXCEPTIONS.get(method)
  if (exception) return Object.entries(exception) as [GrantName, Reading][]
  const grant = eventRow(methodRow(method)?.event ?? method)?.grant as GrantName | undefined
  return grant === undefined ? [] : [[grant, FIRST_ARGUMENT[grant] ?? none]]
}

/** The grants that a mod's calls on `$` will need, as far as its source shows. */
export function grantsNeeded({ calls }: Footprint): NeededGrant[] {
  const uses = calls.flatMap(({ method, literal }) =>
    readingsOf(method).map(([name, read]) => ({ name, method, entry: read(literal) })),
  )
  return [...new Set(uses.map(({ name }) => name))].sort().map((name) => {
    const own = uses.filter((use) => use.name === name)
    const scope = [...new Set(own.flatMap(({ entry }) => entry ?? []))].sort()
    const isComputed = own.some(({ entry }) => entry === undefined)
    const methods = [...new Set(own.map(({ method }) => method))].sort()
    return { name, scope, isComputed, flag: flagFor(name, isComputed ? [] : scope), methods }
  })
}
