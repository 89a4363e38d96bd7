import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
const AS_TERMINAL = 'data:text/javascript,Object.assign(process.stdout,{isTTY:true,hasColors:()=>false})'

/** Runs the built CLI. `input` is standard input: a text, or events to write as JSON. */
export function cli(args, { input = '', terminal = false, cwd = PROJECT }: any = {}): Promise<any> {
  const command = [...(terminal ? ['--import', AS_TERMINAL] : []), `${PROJECT}dist/cli.cjs`, ...args]
  return new Promise((resolve) => {
    const child = execFile(process.execPath, command, { cwd }, (_error, stdout, stderr) =>
      resolve({
        status: child.exitCode,
        stdout,
        stderr,
        get lines() {
          return stdout
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        },
      }),
    )
    // A run that is refused may end before it reads.
    child.stdin.on('error', () => {}).end(typeof input === 'string' ? input : JSON.stringify(input))
  })
}

export const bash = (command, more = {}) => ({ event: 'tool.call', input: { tool: 'Bash', command }, ...more })
export const slash = (command, args?) => ({ event: 'command.run', input: { command, args } })
