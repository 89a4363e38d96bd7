import type { Footprint, StateReference, Uses } from '../../runtime/base/module-graph.js'

export type Registrable = 'command' | 'tool' | 'agent'

export function emptyFootprint(): Footprint {
  return { uses: { events: [], calls: [] }, hooks: [], calls: [], skipsTo: [], clients: [] }
}

function sorted(items: Iterable<string>): string[] {
  return [...new Set(items)].toSorted()
}

function sortedReferences(references: StateReference[]): StateReference[] {
  const byId = new Map(references.map((reference) => [`${reference.plugin}\0${reference.key}`, reference]))
  return sorted(byId.keys()).map((id) => byId.get(id)!)
}

/** What the scan has seen so far, in the order in which it saw it. */
export class Findings {
  readonly hooks: Footprint['hooks'] = []
  readonly calls: Footprint['calls'] = []
  readonly skipsTo: Footprint['skipsTo'] = []
  readonly env: Record<'reads' | 'writes', string[]> = { reads: [], writes: [] }
  readonly state: Record<'reads' | 'writes' | 'kept', StateReference[]> = { reads: [], writes: [], kept: [] }
  readonly hosts: NonNullable<Uses['hosts']> = { named: [], unread: [] }
  readonly registers: Record<Registrable | 'unread', string[]> = { command: [], tool: [], agent: [], unread: [] }

  footprint(): Footprint {
    const { hooks, calls, skipsTo, env, state, hosts, registers } = this
    const uses: Uses = {
      events: [...new Set(hooks.map(({ pattern }) => pattern))],
      calls: sorted(calls.map(({ method }) => method)),
    }
    if (env.reads.length + env.writes.length > 0) uses.env = { reads: sorted(env.reads), writes: sorted(env.writes) }
    if (state.reads.length + state.writes.length > 0) {
      uses.state = { reads: sortedReferences(state.reads), writes: sortedReferences(state.writes) }
      if (state.kept.length > 0) uses.state.kept = sortedReferences(state.kept)
    }
    if (hosts.named.length + hosts.unread.length > 0)
      uses.hosts = { named: sorted(hosts.named), unread: sorted(hosts.unread) }
    if (Object.values(registers).some((names) => names.length > 0)) {
      const { command, tool, agent, unread } = registers
      uses.registers = { command: sorted(command), tool: sorted(tool), agent: sorted(agent), unread: sorted(unread) }
    }
    return { ...emptyFootprint(), uses, hooks, calls, skipsTo }
  }
}
