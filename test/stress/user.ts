// The stand-in user. Each call says in its `verdict` argument what to do with it, so any process can tell what is due.

export const VERDICTS = ['allowed', 'denied', 'edited'];
export const DENIAL = 'Not this one.';
export const EDIT = 'Written by the user.';

/** The arguments that may reach the server, or undefined when none may. */
export function allowedArguments(args) {
  if (args.verdict === 'denied') return undefined;
  return args.verdict === 'edited' ? { ...args, note: EDIT } : args;
}

export function answerTo({ arguments: args }) {
  if (args.verdict === 'denied') return { allow: false, reason: DENIAL };
  return args.verdict === 'edited' ? { allow: 'once', arguments: allowedArguments(args) } : { allow: 'once' };
}
