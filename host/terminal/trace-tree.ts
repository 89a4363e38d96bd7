import type { LinkTrace, Trace } from '../../runtime/contract/reports.js'
import { ENGINE_ORIGIN } from '../../runtime/contract/rows/row.js'
import type { Span, Style, Terminal } from './terminal.js'

interface Branch {
  label: Span[]
  children: Branch[]
}

const OUTCOME_STYLES: Record<LinkTrace['outcome'], Style> = {
  ran: 'green',
  unmatched: 'dim',
  skipped: 'red',
  caught: 'yellow',
  replayed: 'yellow',
  refused: 'red',
}

export function showTrace(terminal: Terminal, trace: Trace, indent: string): void {
  const { label, children } = dispatchBranch(trace)
  terminal.line(indent, ['dim', 'trace '], ...label)
  showBranches(terminal, children, indent)
}

function showBranches(terminal: Terminal, branches: readonly Branch[], indent: string): void {
  for (const [index, { label, children }] of branches.entries()) {
    const isLast = index === branches.length - 1
    terminal.line(indent, isLast ? '└─ ' : '├─ ', ...label)
    showBranches(terminal, children, indent + (isLast ? '   ' : '│  '))
  }
}

function dispatchBranch({ event, origin, ms, links, coreRuns, stages }: Trace): Branch {
  const core = coreRuns === 0 ? 'not reached' : coreRuns === 1 ? 'ran' : `ran ${coreRuns} times`
  const heard = stages.filter(isHeard)
  const name = origin.plugin === ENGINE_ORIGIN.plugin ? event : `$.${event}`
  return {
    label: [['bold', name], duration(ms)],
    children: [...links.map(linkBranch), { label: [['dim', `core ${core}`]], children: heard.map(dispatchBranch) }],
  }
}

/** A tool call has many stages, and those that no plugin hooks would bury the rest. */
export function isHeard({ links, stages }: Trace): boolean {
  return links.length > 0 || stages.some(isHeard)
}

function linkBranch({ plugin, outcome, reason, ms, rewrites, calls }: LinkTrace): Branch {
  const changes = rewrites.map(({ field, from, to }): Branch => ({
    label: [`${field}: ${from} → ${to}`],
    children: [],
  }))
  return {
    label: [`${plugin} `, [OUTCOME_STYLES[outcome], outcome], reason ? ` (${reason})` : '', duration(ms)],
    children: [...changes, ...calls.map(dispatchBranch)],
  }
}

function duration(ms: number): Span {
  return ['dim', ` ${ms.toFixed(1)} ms`]
}
