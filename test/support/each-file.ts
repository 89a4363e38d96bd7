// Runs before each test file. Files share a process, and none may see what another has left.
import { createHost } from 'mod-run'
import { afterAll, vi } from 'vitest'

// Support modules register hooks as they load, so each file must load them again.
vi.resetModules()

// The compiler's thread ends with a process's last host. This one stays open, so that TypeScript loads once.
globalThis.lastHost ??= createHost()

const cwd = process.cwd()
const env = { ...process.env }

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs()
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name]
  Object.assign(process.env, env)
  process.chdir(cwd)
})
