/** A redirection's operator, a word with its quotes, or what ends a command. */
const TOKEN = /(\d*(?:&?>>?[&|]?|<[<>&-]*))|((?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)|[;&|()\n]/gs
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs

/** The words of each simple command in a line of shell, without their quotes and without redirections. */
export function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]]
  let isRedirected = false
  for (const [, redirection, word] of script.replaceAll('\\\n', '').matchAll(TOKEN)) {
    if (word === undefined && redirection === undefined) commands.push([])
    else if (word !== undefined && !isRedirected) commands.at(-1)!.push(word.replaceAll(QUOTED, '$1$2$3'))
    isRedirected = redirection !== undefined
  }
  return commands.filter((words) => words.length > 0)
}
