import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

export const scratch = mkdtempSync(join(tmpdir(), 'mod-run-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))

/** Writes a mod whose hooks module is `register`, and returns its folder. */
export function writeMod(name, register, files = {}) {
  const all = {
    '.claude-plugin/plugin.json': JSON.stringify({ name }),
    'hooks/hooks.json': JSON.stringify({ modules: ['./register.js'] }),
    'hooks/register.js': register,
    ...files,
  }
  for (const [path, text] of Object.entries(all)) {
    mkdirSync(dirname(join(scratch, name, path)), { recursive: true })
    writeFileSync(join(scratch, name, path), text)
  }
  return join(scratch, name)
}

const RELAY = "export function register(on) { on('tool.call', { tool: 'Bash' }, ($, e, next) => next(e)) }"
export const relays = (count) => Array.from({ length: count }, (_, n) => writeMod(`relay-${n}`, RELAY))

export function quantile(samples, share) {
  const sorted = samples.toSorted((a, b) => a - b)
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))]
}

/**
 * Times each job in turn, round after round, so that all of them meet the same noise. A job is `[run, callsInARound]`.
 * The first `warmUp` rounds are thrown away. Gives p50 and p99 in microseconds.
 */
export async function interleave(jobs, rounds, warmUp = Math.ceil(rounds / 2)) {
  const samples = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]))
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, [run, calls]] of Object.entries(jobs)) {
      for (let call = 0; call < calls; call++) {
        const start = performance.now()
        await run()
        if (round >= 0) samples[name].push((performance.now() - start) * 1000)
      }
    }
  }
  return Object.fromEntries(
    Object.entries(samples).map(([name, times]) => [name, { p50: quantile(times, 0.5), p99: quantile(times, 0.99) }]),
  )
}

export const shown = (number) =>
  number.toLocaleString('en-US', number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })

/** One comparison: our figure, the one beside it, and whether their ratio is within `most`. */
export function compare(work, ours, beside, unit, most) {
  const ratio = ours / beside
  const verdict = most === undefined ? '' : `  (target ≤ ${shown(most)}×: ${ratio <= most ? 'met' : 'MISSED'})`
  console.log(`${work}: ${shown(ours)} ${unit} beside ${shown(beside)} ${unit} = ${ratio.toFixed(2)}×${verdict}`)
}
