import type { CommandHook } from '../format/types.js'
import { fillFolders } from './environment.js'

const PLAIN_PATH = /^[\p{L}\p{N}_./@+,:=-]*$/u
const SHELL_TOKEN = /\\.|\$\{(\w+)\}|\$(\w+)|\$\(|[()'"]/gs

/** The program and the arguments that run a command hook. */
export function argvOf({ command, args, shell }: CommandHook, folders: Record<string, string>): [string, ...string[]] {
  if (args) return [fillFolders(command, folders), ...args.map((arg) => fillFolders(arg, folders))]
  if (shell === 'powershell') {
    const script = command.replaceAll(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced?: string, bare?: string) =>
      Object.hasOwn(folders, braced ?? bare ?? '') ? `\${env:${braced ?? bare}}` : whole,
    )
    return [process.platform === 'win32' ? 'powershell' : 'pwsh', '-NoProfile', '-Command', script]
  }
  const isPlain = Object.values(folders).every((path) => PLAIN_PATH.test(path))
  // Bash takes a socket on stdin for a remote login, and would read ~/.bashrc.
  return ['bash', '--norc', '-c', isPlain ? fillFolders(command, folders) : quoteFolders(command, folders)]
}

/**
 * Makes each mention of a folder one word, whatever quotes stand around it. The path itself stays in the
 * environment, so neither a space nor a `$(` in it is ever read as shell syntax.
 */
function quoteFolders(command: string, folders: Record<string, string>): string {
  const open: string[] = []
  return command.replaceAll(SHELL_TOKEN, (token, braced?: string, bare?: string) => {
    const within = open.at(-1)
    const name = braced ?? bare
    if (name !== undefined) {
      if (!Object.hasOwn(folders, name) || within === '"') return token
      if (within !== "'") return `"${token}"`
      return braced ? `'"${token}"'` : token
    }
    if (within === "'") {
      if (token.endsWith("'")) open.pop()
    } else if (token === within || (token === ')' && within === '(')) open.pop()
    else if (token === '$(') open.push('(')
    else if (within !== '"' && `("'`.includes(token)) open.push(token)
    return token
  })
}
