import type { Tool } from '../../shared/mcp';
import { Records } from '../records';
import type { Server } from '../servers/types';

/** A server's default, which tools that it adds later follow, and the tools that differ from it. */
interface Choice {
  on: boolean;
  except: string[];
}

/** Which tools the user has switched off for the agent. */
export class Switches {
  private readonly records: Records<Choice>;
  private readonly choices = new WeakMap<Server, Choice>();

  constructor(storageDir: string) {
    this.records = new Records(storageDir, 'switches', { keepsRefused: true });
  }

  isOn(server: Server, tool: Tool): boolean {
    const { on, except } = this.choices.get(server) ?? this.read(server);
    return on !== except.includes(tool.name);
  }

  async set(server: Server, tools: Tool[] | 'all', on: boolean): Promise<void> {
    let choice: Choice = { on, except: [] };
    if (tools !== 'all') {
      const before = this.read(server);
      const names = tools.map(({ name }) => name);
      const others = before.except.filter((name) => !names.includes(name));
      choice = { on: before.on, except: on === before.on ? others : [...others, ...names] };
    }
    this.choices.set(server, choice);
    await this.records.set(server.id, choice);
  }

  /** Returns whether another window has switched something. */
  reread(server: Server): boolean {
    return JSON.stringify(this.choices.get(server)) !== JSON.stringify(this.read(server));
  }

  private read(server: Server): Choice {
    const { id, spec, firstName } = server;
    // In an untrusted workspace, version 0.1 stored a user's server under their home folder.
    const released = `${spec.folder}\n${firstName}`;
    const stored = this.records.get(id) ?? (released === id ? undefined : this.records.get(released));
    const choice = stored ?? { on: true, except: [] };
    this.choices.set(server, choice);
    return choice;
  }
}
