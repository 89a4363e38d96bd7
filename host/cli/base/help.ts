import manifest from '../../../package.json' with { type: 'json' }

export const VERSION: string = manifest.version

export type HelpRow = readonly [name: string, meaning: string]

/** A blank line, a title, and rows in two columns. */
export function section(title: string, rows: readonly HelpRow[]): string[] {
  const width = Math.max(...rows.map(([name]) => name.length))
  return ['', title, ...rows.map(([name, meaning]) => `  ${name.padEnd(width)}   ${meaning}`)]
}
