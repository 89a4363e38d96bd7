import { claudeObjections } from '../../authoring/claude-rules.js'
import { openPlugin } from '../../authoring/find-plugins.js'
import { typeObjections } from '../../authoring/type-check.js'
import type { CheckReport } from './plugins.js'

/** Adds what `--types` and `--claude` find. This file loads TypeScript, so it is imported only for them. */
export function addFindings(reports: readonly CheckReport[], flags: { types?: boolean; claude?: boolean }): void {
  const readable = reports.filter(({ plugin }) => plugin !== undefined)
  const plugins = readable.map(({ dir }) => openPlugin(dir))
  for (const [index, report] of readable.entries()) {
    const plugin = plugins[index]!
    const { footprint: uses, module, hooks, warnings } = report
    const found = [
      ...(flags.types ? [typeObjections(plugin, plugins)] : []),
      ...(flags.claude ? [claudeObjections(plugin, { uses, module, hooks, warnings })] : []),
    ]
    report.findings = found.flatMap(({ errors }) => errors)
    report.warnings = [...warnings, ...found.flatMap((objections) => objections.warnings)]
  }
}
