import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

export const INSTALL_MS = 600_000

/** What `npm test` and a Git hook leave in the environment would point the tools back at this checkout. */
const OF_THE_CHECKOUT = /^(npm_config_local_prefix|GIT_(DIR|INDEX_FILE|WORK_TREE))$/

/** Runs a tool in another project's folder, and resolves to its standard output. */
export async function run(cwd, program, ...args) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_THE_CHECKOUT.test(name)))
  const failWithOutput = (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`))
  return (await promisify(execFile)(program, args, { cwd, env }).catch(failWithOutput)).stdout
}

export const install = (cwd, ...args) =>
  run(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args)
