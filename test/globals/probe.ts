import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from 'mod-run'
import { afterAll, beforeAll } from 'vitest'

type Case = (input?: any) => unknown

/** The name of the error that `run` throws. A global of the probe mod too, so cases can use it on both sides. */
function thrown(run: () => unknown) {
  try {
    run()
    return 'nothing'
  } catch (error: any) {
    return error.name
  }
}
Object.assign(globalThis, { thrown })

/** Loads a mod made of the source text of `cases`, which therefore see nothing of the test's scope. */
export function probeMod<Cases extends Record<string, Case>>(cases: Cases) {
  const source = `
    globalThis.thrown = ${thrown}
    const cases = { ${Object.entries(cases)
      .map(([name, run]) => `${JSON.stringify(name)}: ${run}`)
      .join(',\n')} }
    export function register(on) {
      on('tool.call', async ($, e) => ({ result: { value: await cases[e.name](e.input) } }))
    }`
  type Name = keyof Cases & string
  let dir: string
  let host: ReturnType<typeof createHost>
  let shared: Awaited<ReturnType<typeof open>>

  async function open() {
    const session = await host.openSession({ plugins: [dir] })
    return async (name: Name, input?: unknown): Promise<any> => {
      const answer: any = await session.dispatch(
        'tool.call',
        { tool: 'Probe', name, input },
        {
          core: () => Promise.reject(new Error(`The case "${name}" failed in the mod`)),
        },
      )
      return answer.result.value
    }
  }

  beforeAll(async () => {
    dir = await mkdtemp(join(tmpdir(), 'mod-run-globals-'))
    await Promise.all(['hooks', '.claude-plugin'].map((folder) => mkdir(join(dir, folder))))
    await writeFile(join(dir, '.claude-plugin/plugin.json'), '{ "name": "probe" }')
    await writeFile(join(dir, 'hooks/hooks.json'), '{ "modules": ["./register.js"] }')
    await writeFile(join(dir, 'hooks/register.js'), source)
    host = createHost()
    shared = await open()
  })

  afterAll(async () => {
    await host.close()
    await rm(dir, { recursive: true })
  })

  return { run: (name: Name, input?: unknown) => shared(name, input), openAnother: open }
}
