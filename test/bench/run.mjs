// npm run bench -- [--peer PATH_TO_CLAUDE] [--baseline FOLDER_OF_ANOTHER_BUILD] [part...]
import { spawnSync } from 'node:child_process'
import { parseArgs } from 'node:util'
import { benchConformance, benchEditLoop, benchPassThrough, benchProcess, benchRealWork } from './commands.mjs'
import { benchHook } from './hook.mjs'
import { benchDispatch, benchOpening } from './library.mjs'
import { inProject } from './measure.mjs'
import { benchPainting } from './painting.mjs'
import { benchCallTool, benchPools, benchStall } from './pools.mjs'
import { benchReplay } from './replay.mjs'
import { benchMemory, benchScaling } from './scaling.mjs'
import { benchThroughput } from './service.mjs'

const PARTS = {
  dispatch: benchDispatch,
  'call-tool': benchCallTool,
  opening: benchOpening,
  painting: benchPainting,
  'pass-through': benchPassThrough,
  'real-work': benchRealWork,
  'edit-loop': benchEditLoop,
  pools: benchPools,
  stall: benchStall,
  process: benchProcess,
  hook: benchHook,
  conformance: benchConformance,
  scaling: benchScaling,
  memory: benchMemory,
  replay: benchReplay,
  'host-thread': () => runAlone('host-thread'),
  throughput: () => benchThroughput(values.baseline),
  load: () => runAlone('load'),
  tenants: () => runAlone('tenants'),
}

function runAlone(name) {
  if (spawnSync(process.execPath, [inProject(`test/bench/${name}.mjs`)], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1
}

const { values, positionals } = parseArgs({
  options: { peer: { type: 'string' }, baseline: { type: 'string' } },
  allowPositionals: true,
})
const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name))
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(', ')}.`)

for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  console.log(`\n## ${name}`)
  await PARTS[name](values.peer)
}
