// Replays what an attached agent has recorded: as it was, and then with the scenario's change to the mod.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const CLOSING_MS = 20_000

/** `expected` is `{ change: [from, to], differences, summary }`. Without it, only the unchanged mod is tried. */
export async function replayFaults({ cli, env, out, plugin }, expected) {
  const modRun = (...args) => spawnSync(process.execPath, [cli, ...args], { env, encoding: 'utf8' })
  const files = [...modRun('record').stdout.matchAll(/^.+\.jsonl/gm)].map(([file]) => file)
  if (files.length !== 1) return [`there are ${files.length} recordings`]
  const [file] = files

  // A session's daemon outlives the agent by a moment.
  const hasClosed = () =>
    /"method":"close","input":"\w+"\}\n(.*\n)*.*"type":"result".*\n$/.test(fs.readFileSync(file, 'utf8'))
  for (const end = Date.now() + CLOSING_MS; !hasClosed() && Date.now() < end;) await sleep(100)

  const same = modRun('replay', file)
  if (same.status !== 0 || same.stderr) return [`the replay differs: ${same.stdout}${same.stderr}`]
  if ((fs.statSync(file).mode & 0o777) !== 0o600) return ['others can read the recording']
  if (!expected) return []

  const changed = join(out, 'changed')
  const module = join(changed, 'hooks/register.js')
  fs.cpSync(plugin, changed, { recursive: true })
  fs.writeFileSync(module, fs.readFileSync(module, 'utf8').replace(...expected.change))
  const { status, stdout, stderr } = modRun('replay', file, changed)
  const lines = modRun('replay', file, changed, '--json').stdout.split('\n').slice(0, -2)
  const differences = lines
    .map((line) => JSON.parse(line))
    .map(({ kind, call }) => `${kind} ${call?.input.call?.input.command}`)
  const isExpected =
    status === 1 && stdout.endsWith(`\n\n${expected.summary}\n`) && String(differences) === String(expected.differences)
  return isExpected ? [] : [`the changed mod gave status ${status}: ${stdout}${stderr}`]
}
