import { join, relative } from 'node:path'
import type TS from 'typescript'
import { ts } from '../../compiler/modules/typescript.js'
import type { ModErrorData } from '../../runtime/base/errors.js'
import type { Objections } from './claude-manifest.js'
import type { TypedPlugin } from './contract-file.js'
import { COMPILER_OPTIONS, declarationFiles, sourcePatterns } from './write-types.js'

/** Checks a plugin's module and tests against the current declarations. It reads no `tsconfig.json`, and writes nothing. */
export function typeObjections(plugin: TypedPlugin, others: readonly TypedPlugin[]): Objections {
  const { root, manifest } = plugin
  const { files, notices } = declarationFiles(plugin, others)
  const inMemory = new Map([...files].map(([file, text]) => [join(root, file), text]))
  const config = {
    compilerOptions: { ...COMPILER_OPTIONS, types: [], skipLibCheck: false },
    include: sourcePatterns(plugin),
  }
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, root)
  const host = ts.createCompilerHost(options)
  host.readFile = (path) => inMemory.get(path) ?? ts.sys.readFile(path)
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors
  const program = ts.createProgram([...inMemory.keys(), ...fileNames], options, host)

  const own = program
    .getSourceFiles()
    .filter((source) => !inMemory.has(source.fileName) && !program.isSourceFileDefaultLibrary(source))
  const diagnostics = own.flatMap((source) => [
    ...program.getSyntacticDiagnostics(source),
    ...program.getSemanticDiagnostics(source),
  ])
  const errorOf = ({ file, start = 0, code, messageText }: TS.Diagnostic): ModErrorData => {
    const place = file?.getLineAndCharacterOfPosition(start)
    const at = file &&
      place && { file: relative(root, file.fileName), line: place.line + 1, column: place.character + 1 }
    return {
      code: 'TYPE_ERROR',
      plugin: manifest.name,
      at,
      message: `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    }
  }
  return { errors: diagnostics.map(errorOf), warnings: notices }
}
