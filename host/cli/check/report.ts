import { formatLocation, ModError } from '../../../runtime/base/errors.js'
import type { ScannedHook, StateReference } from '../../../runtime/base/module-graph.js'
import type { CheckReport } from './plugins.js'
import type { Terminal } from '../../terminal/terminal.js'

const INDENT = '  '
const LABEL_CHARS = 15
const VERDICTS = { yes: ['green', 'works'], partly: ['yellow', 'works in part'], no: ['red', 'does not work'] } as const

export function showCheck(terminal: Terminal, report: CheckReport): void {
  const { dir, plugin, version, module, loads, errors, warnings, footprint, hooks, classicHooks, grants, profiles } =
    report
  terminal.line(
    ['bold', [plugin ?? dir, version].filter(Boolean).join(' ')],
    ' ',
    loads ? ['green', 'loads'] : ['red', 'does not load'],
  )
  const rows: [string, readonly string[] | undefined][] = [
    ['module', plugin === undefined ? [] : [module ?? 'none']],
    ['events', hooks.map(hookText)],
    ['calls', footprint?.calls.map((method) => `$.${method}`)],
    ['env reads', footprint?.env?.reads],
    ['env writes', footprint?.env?.writes],
    ['state reads', footprint?.state?.reads.map(stateText)],
    ['state writes', footprint?.state?.writes.map(stateText)],
    ['classic hooks', classicHooks],
    [
      'grants',
      footprint && [
        [...grants.map(({ flag }) => flag), ...(classicHooks.length > 0 ? ['--trust-hooks'] : [])].join(' ') || 'none',
      ],
    ],
  ]
  for (const [label, items = []] of rows) {
    if (items.length > 0) terminal.line(INDENT, ['dim', label.padEnd(LABEL_CHARS)], items.join(', '))
  }
  for (const [
    name,
    {
      problems: [first, ...others],
    },
  ] of Object.entries(profiles)) {
    const label = ['dim', `profile ${name}`.padEnd(LABEL_CHARS)] as const
    if (!first) terminal.line(INDENT, label, ['green', 'fits'])
    else {
      const reason = [first.at && formatLocation(first.at), first.message].filter(Boolean).join(': ')
      const isListedBelow = errors.some(({ message }) => message === first.message)
      const more = others.length > 0 ? ` (and ${others.length} more)` : ''
      terminal.line(INDENT, label, ['yellow', 'does not fit'], isListedBelow ? '' : `: ${reason}${more}`)
    }
  }
  for (const { name, works, notes } of report.agent?.fits ?? []) {
    terminal.line(INDENT, ['dim', `in ${report.agent?.name}`.padEnd(LABEL_CHARS)], `${name} `, VERDICTS[works])
    for (const note of notes) terminal.line(INDENT.padEnd(LABEL_CHARS + 4), ['dim', note])
  }
  for (const warning of warnings) terminal.notice({ ...warning, plugin: undefined }, INDENT)
  for (const error of [...errors, ...(report.findings ?? [])])
    terminal.error(new ModError(error.code, { ...error, plugin: undefined }), INDENT)
}

function hookText({ pattern, matcher = {} }: ScannedHook): string {
  const fields = Object.entries(matcher).map(([field, values]) => `${field}=${values.join('|')}`)
  return fields.length > 0 ? `${pattern}{${fields.join(' ')}}` : pattern
}

function stateText({ plugin, key }: StateReference): string {
  return `${plugin}.${key}`
}
