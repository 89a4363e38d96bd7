import type { Fields } from '../../../runtime/contract/rows/row.js'

const RELATIVE_HEADER = /^(\*\*\* (?:(?:Add|Update|Delete) File|Move to): )(?=[^\s/])/
const PATCH_COMMAND = /^\s*(?:cd [\w./-]+ && )?apply_?patch <<\s*(['"])(\w+)\1$/
const MAX_SHELL_PATCHES = 16

/** Codex starts a patch's paths at the turn's folder, which may not be the session's, and takes `~` for a name. */
export function withAbsolutePaths(input: Fields, cwd: string): Fields {
  if (typeof input.command !== 'string') return input
  const lines = input.command.split('\n').map((line) => line.replace(RELATIVE_HEADER, (header) => `${header}${cwd}/`))
  return { ...input, command: lines.join('\n') }
}

/** Whether a command is a patch and nothing else. Codex runs it without a shell, and announces it once more. */
export function isPatchCommand(command: string): boolean {
  const [first = '', ...rest] = command.trim().split('\n')
  const end = PATCH_COMMAND.exec(first)?.[2]
  return end !== undefined && rest.length > 0 && rest.indexOf(end) === rest.length - 1
}

/** A patch that came through the shell starts at the command's folder, which no hook learns. */
export class ShellPatches {
  #commands: string[] = []

  hear({ command }: Fields): void {
    if (typeof command === 'string' && command.includes('*** Begin Patch'))
      this.#commands = [...this.#commands, command].slice(-MAX_SHELL_PATCHES)
  }

  /** A command counts for one patch, so that the model can send the same text again through the tool. */
  hasUnknownPaths({ command: patch }: Fields): boolean {
    const index = this.#commands.findIndex((command) => command.includes(String(patch).trim()))
    const [command] = index < 0 ? [] : this.#commands.splice(index, 1)
    return command !== undefined && command.split('\n').some((line) => RELATIVE_HEADER.test(line))
  }
}
