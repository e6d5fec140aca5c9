/** Something the user can do about a failure; the editor shows it as a button. */
export type Fix =
  | { kind: 'chooseInterpreter' | 'openSetting' | 'signIn' | 'setSecret' | 'selectModel' | 'cleanUpChats' }
  | { kind: 'allowInSandbox' | 'changeSandbox' }
  | { kind: 'copyCommand'; command: string };

/** An error written for the user: it names the cause and the fix, and holds no credential. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly fixes: Fix[] = [],
  ) {
    super(message);
  }
}

export const FIX_LABELS: Record<Fix['kind'], string> = {
  allowInSandbox: 'Allow in sandbox',
  changeSandbox: 'Change sandbox',
  chooseInterpreter: 'Choose interpreter',
  cleanUpChats: 'Clean up',
  copyCommand: 'Copy install command',
  openSetting: 'Open setting',
  selectModel: 'Select model',
  setSecret: 'Set secret',
  signIn: 'Sign in',
};

/** The server cannot start until the user gives a value. */
export class NeedsValue extends Failure {}

/** A request to a server or a model that got no answer. */
export class NetworkFailure extends Failure {
  constructor(
    message: string,
    fixes: Fix[] = [],
    /** `refused`: nothing listens at the address. `cut`: the connection was there, and broke. */
    readonly how?: 'refused' | 'cut',
  ) {
    super(message, fixes);
  }
}
