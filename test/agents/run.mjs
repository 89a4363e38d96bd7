// Runs the scenarios of fixtures/agents in real agents, each after `mod-run add` and `mod-run attach` in a new home:
//   npm run test:agents -- [AGENT...] [SCENARIO...] [--replay]
// A scenario is plugin/, script.json (the model's replies, with Claude Code's tools) and expected.json. In that, a file
// that is null must not exist, `flags` go to `add`, and `except` names the agents that lack what the scenario needs.
// A scenario with `replay`, or each with --replay, is also recorded and replayed.
import { execFile, execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { AGENTS, NODE } from './agents.mjs'
import { startModel } from './model.mjs'
import { replayFaults } from './replay.mjs'

const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url))
const SCENARIOS = fileURLToPath(new URL('../../fixtures/agents', import.meta.url))
const INSTALLED = join(tmpdir(), 'mod-run-agents')
const RUN_MS = 300_000
const REPLAYS_ALL = process.argv.includes('--replay')

const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : null)
const stringsOf = (value) => (typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsOf))

/** Installs a package outside the checkout unless it is there, and gives the folder of its programs. */
function install(name, spec) {
  const [, packageName, version] = /^(.+)@(.+)$/.exec(spec)
  const prefix = join(INSTALLED, name)
  const found = JSON.parse(read(join(prefix, 'node_modules', packageName, 'package.json')))?.version
  if (!`${found}.`.startsWith(`${version}.`))
    execFileSync('npm', ['install', '--silent', '--no-audit', '--no-fund', '--prefix', prefix, spec], {
      stdio: 'inherit',
    })
  return join(prefix, 'node_modules/.bin')
}

function stepsOf(agent, replies) {
  const callOf = ({ name, input }) => agent.tools[name]?.(input) ?? agent.modTool(...name.split('__').slice(1), input)
  return replies.map((blocks) => (blocks[0].text ? { text: blocks[0].text } : blocks.map(callOf)))
}

async function faultsOf(name, path, folder, expected) {
  const agent = AGENTS[name]
  const out = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mod-run-scenario-')))
  const [cwd, home] = [join(out, 'project'), join(out, "zoë's home")]
  execFileSync('git', ['init', '--quiet', cwd])
  const model = await startModel(
    stepsOf(agent, JSON.parse(read(join(folder, 'script.json')).replaceAll('{{cwd}}', cwd))),
  )
  for (const [file, content] of Object.entries(agent.files(model.url))) {
    fs.mkdirSync(dirname(join(home, file)), { recursive: true })
    fs.writeFileSync(join(home, file), typeof content === 'string' ? content : JSON.stringify(content, undefined, 2))
  }
  const env = { HOME: home, PATH: path, TMPDIR: out, LANG: 'C.UTF-8', MOD_RUN_CACHE: join(INSTALLED, 'cache') }
  const faults = []
  const run = (program, args, more) =>
    new Promise((resolve) => {
      execFile(program, args, { cwd, env: { ...env, ...more }, timeout: RUN_MS }, (error, stdout, stderr) => {
        fs.appendFileSync(join(out, 'output.txt'), `$ ${program} ${args.join(' ')}\n${stdout}${stderr}\n`)
        if (error && (program !== name || error.killed)) faults.push(`${args.join(' ')} failed: ${stderr.slice(-300)}`)
        resolve()
      }).stdin.end()
    })

  await run('node', [CLI, 'add', join(folder, 'plugin'), '--yes', '--allow-write=.', ...(expected.flags ?? [])])
  await run('node', [CLI, 'attach', name])
  const isReplayed = REPLAYS_ALL || expected.replay
  if (isReplayed) await run('node', [CLI, 'record', 'on'])
  await run(name, agent.args(expected.prompt), agent.env(model.url))
  await run('node', [CLI, 'detach', name])
  model.close()
  if (isReplayed)
    faults.push(...(await replayFaults({ cli: CLI, env, out, plugin: join(folder, 'plugin') }, expected.replay)))

  const sent = stringsOf(model.requests).join('\n')
  fs.writeFileSync(join(out, 'requests.json'), JSON.stringify(model.requests))
  faults.push(
    ...expected.modelSees.filter((text) => !sent.includes(text)).map((text) => `the model did not see: ${text}`),
    ...expected.modelNeverSees.filter((text) => sent.includes(text)).map((text) => `the model saw: ${text}`),
    ...Object.entries(expected.files)
      .filter(([file, content]) => read(join(cwd, file)) !== content)
      .map(([file]) => `${file} holds ${JSON.stringify(read(join(cwd, file)))}`),
  )
  if (faults.length > 0) return [...faults, `logs: ${out}`]
  fs.rmSync(out, { recursive: true, force: true, maxRetries: 5 })
  return []
}

const words = process.argv.slice(2).filter((word) => word !== '--replay')
const known = [Object.keys(AGENTS), fs.readdirSync(SCENARIOS)]
const unknown = words.find((word) => !known.flat().includes(word))
if (unknown) throw new Error(`"${unknown}" is none of: ${known.flat().join(', ')}`)
const [names, scenarios] = known.map((all) =>
  all.some((each) => words.includes(each)) ? all.filter((each) => words.includes(each)) : all,
)

for (const name of names) {
  const path = [install('node22', NODE), install(name, AGENTS[name].package), '/usr/bin', '/bin'].join(delimiter)
  for (const scenario of scenarios) {
    const expected = JSON.parse(read(join(SCENARIOS, scenario, 'expected.json')))
    if (expected.except?.includes(name)) continue
    const faults = await faultsOf(name, path, join(SCENARIOS, scenario), expected)
    console.log([`${faults.length === 0 ? 'ok  ' : 'FAIL'} ${name} ${scenario}`, ...faults].join('\n       '))
    if (faults.length > 0) process.exitCode = 1
  }
}
