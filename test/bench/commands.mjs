import { spawnSync } from 'node:child_process'
import { appendFileSync, cpSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compare, inProject, quantile, scratch, shown } from './measure.mjs'

const CLI = inProject('dist/cli.cjs')
const CALLS_IN_PASS_THROUGH = 4000
const MEMORY_OF =
  'import os,resource,subprocess,sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)'

// Node reads NODE_EXTRA_CA_CERTS at every start, which has nothing to do with either side.
const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env
const env = { ...inherited, MOD_RUN_CACHE: join(scratch, 'cache') }
const median = (samples) => quantile(samples, 0.5)

function run([program, ...args]) {
  const start = performance.now()
  const { status, stdout, stderr } = spawnSync(program, args, {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}\n${stdout}${stderr}`)
  return { ms: performance.now() - start, stdout }
}

/** The peer may write beside a mod, so both sides get a copy. */
function copyOf(folder) {
  const copy = join(scratch, folder)
  cpSync(inProject(folder), copy, { recursive: true })
  return copy
}

/** Runs `measure` for us and for the peer in turn, and reports the medians. */
function sideBySide(rounds, [ours, theirs], measure, reports) {
  const samples = [ours, theirs].filter(Boolean).map((command) => ({ command, figures: [] }))
  for (let round = 0; round < rounds; round++)
    for (const { command, figures } of samples) figures.push(measure(command))
  reports.forEach(([work, unit, most], at) => {
    const [own, peer] = samples.map(({ figures }) => median(figures.map((figure) => figure[at])))
    if (peer === undefined) console.log(`${work}: ${shown(own)} ${unit}`)
    else compare(work, own, peer, unit, most)
  })
}

const testers = (peer) => [[process.execPath, CLI, 'test'], peer && [peer, 'plugin', 'test']]

export function benchPassThrough(peer) {
  const folder = copyOf('fixtures/bench/pass-through')
  const measure = (command) => {
    const { stdout } = run([...command, folder])
    return ['one mod', 'eight mods'].map(
      (title) => (Number(stdout.match(`${title} \\[([\\d.]+)ms`)[1]) * 1000) / CALLS_IN_PASS_THROUGH,
    )
  }
  measure(testers()[0])
  sideBySide(5, testers(peer), measure, [
    ['pass-through, one mod', 'µs', 1],
    ['pass-through, eight mods', 'µs', 0.8],
  ])
}

export function benchRealWork(peer) {
  const folder = copyOf('fixtures/bench/real-work')
  const titles = ['redact 2 KB', 'redact 100 KB', 'tally', 'draw']
  const measure = (command) => {
    const { stdout } = run([...command, folder])
    return titles.map((title) => {
      const [, times, ms] = stdout.match(`${title}.* (\\d+) times \\[([\\d.]+)ms`)
      return ms / times
    })
  }
  measure(testers()[0])
  sideBySide(
    5,
    testers(peer),
    measure,
    titles.map((title) => [title, 'ms', 1.5]),
  )
}

export function benchEditLoop(peer) {
  const folder = copyOf('fixtures/shell-guard')
  let edits = 0
  const measure = (command) => {
    appendFileSync(join(folder, 'hooks/rules.ts'), `export const edit${++edits}: number = ${edits}\n`)
    return [run([...command, folder]).ms, run([...command, folder]).ms]
  }
  measure(testers()[0])
  sideBySide(7, testers(peer), measure, [
    ['Change a file and run the tests', 'ms', 1],
    ['Run them again', 'ms'],
  ])
}

export function benchConformance(peer) {
  const folders = ['core', 'api'].flatMap((part) => {
    const copy = copyOf(`fixtures/conformance/${part}`)
    return readdirSync(copy, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(copy, name))
  })
  const [ours, theirs] = testers(peer)
  const total = { cold: 0, warm: 0, peer: 0 }
  for (const folder of folders) {
    total.cold += run([...ours, folder]).ms / 1000
    if (theirs) total.peer += run([...theirs, folder]).ms / 1000
    total.warm += run([...ours, folder]).ms / 1000
  }
  if (!theirs) return console.log(`Conformance suite: ${shown(total.warm)} s warm, ${shown(total.cold)} s cold`)
  compare('Conformance suite, warm cache', total.warm, total.peer, 's', 1)
  compare('Conformance suite, cold cache', total.cold, total.peer, 's')
}

export function benchProcess(peer) {
  const folder = copyOf('fixtures/bench/hello-mod')
  const events = join(scratch, 'hello.json')
  writeFileSync(events, JSON.stringify({ event: 'command.run', input: { command: 'hello' } }))
  const commands = [[process.execPath, CLI, folder, events], peer && [peer, '-p', '/hello', '--plugin-dir', folder]]
  const measure = (command) => [run(command).ms, Number(run(['python3', '-c', MEMORY_OF, ...command]).stdout) / 1024]
  commands.filter(Boolean).forEach(run)
  sideBySide(15, commands, measure, [
    ['Whole process, hello-mod', 'ms', 1],
    ['Whole process, peak memory', 'MiB', 1],
  ])
}
