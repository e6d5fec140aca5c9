import type { Tool } from '../../shared/mcp';
import { Records } from '../records';
import type { Server } from '../servers/types';

/** A server's default, which tools that it adds later follow, and the tools that differ from it. */
interface Choice {
  on: boolean;
  except: string[];
}

function keyOf({ spec }: Server): string {
  return `${spec.folder}\n${spec.name}`;
}

/** Which tools the user has switched off for the agent. */
export class Switches {
  private readonly records: Records<Choice>;
  private readonly choices = new WeakMap<Server, Choice>();

  constructor(storageDir: string) {
    this.records = new Records(storageDir, 'switches');
  }

  isOn(server: Server, tool: Tool): boolean {
    const { on, except } = this.choiceOf(server);
    return on !== except.includes(tool.name);
  }

  set(server: Server, tools: Tool[] | 'all', on: boolean): Promise<void> {
    let choice: Choice = { on, except: [] };
    if (tools !== 'all') {
      const before = this.choiceOf(server);
      const names = tools.map(({ name }) => name);
      const others = before.except.filter((name) => !names.includes(name));
      choice = { on: before.on, except: on === before.on ? others : [...others, ...names] };
    }
    this.choices.set(server, choice);
    return this.records.set(keyOf(server), choice);
  }

  private choiceOf(server: Server): Choice {
    const choice = this.choices.get(server) ?? this.records.get(keyOf(server)) ?? { on: true, except: [] };
    this.choices.set(server, choice);
    return choice;
  }
}
