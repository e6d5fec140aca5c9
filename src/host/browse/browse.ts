import { partition, uniq } from 'es-toolkit';
import type { NewServer } from '../../core/config/editing/new-entry';
import { propose } from '../../core/directory/entry';
import { offersOf, type Offer } from '../../core/directory/offers';
import { askFor, blanksOf, isAskedFirst, type Answers, type Parameter } from '../../core/directory/parameters';
import type { Publication } from '../../core/directory/server-json';
import type { Host } from '../host';
import { add } from '../setup/add';
import { pickDestination } from '../setup/save';
import { showError } from '../ui/notify';
import { review } from '../ui/review';
import { originOf, shown, titleOf } from './labels';
import { PublicationPicker } from './picker';
import { askerFor, pickOffer, pickOptional } from './questions';

const ADD = 'Add server';
const OPTIONS = 'Set optional values';

export async function browseServers(host: Host): Promise<void> {
  const publication = await new PublicationPicker(host).pick();
  if (!publication) return;
  const { offers, refusals } = offersOf(publication);
  if (offers.length === 0) return explainRefusal(host, publication, refusals);
  const title = `Add ${titleOf(publication)}`;
  const offer = await pickOffer(title, offers);
  const newServer = offer && (await configure(title, publication, offer));
  if (newServer) await add(host, [newServer], () => pickDestination(host, [newServer.definition]));
}

function explainRefusal({ ports }: Host, { name, page }: Publication, refusals: string[]): void {
  const reason = shown(uniq(refusals).join(' '), 600) || 'It has neither a package nor an address.';
  const buttons = page ? [{ title: 'Open its web page', run: () => ports.browser.open(page) }] : [];
  showError(`${name} cannot be added from the registry. ${reason} Set it up as its publisher describes.`, ...buttons);
}

/** Asks for the required values, then shows what would run until the user agrees or gives up. */
async function configure(title: string, publication: Publication, offer: Offer): Promise<NewServer | undefined> {
  const answered = new Map<Parameter, Answers>();
  const answer = async (parameter: Parameter) => {
    const answers = await askFor(parameter, askerFor(title, parameter));
    if (answers) answered.set(parameter, answers);
    return answers !== undefined;
  };
  const settable = offer.parameters.filter((parameter) => blanksOf(parameter).length > 0);
  const [required, optional] = partition(settable, isAskedFirst);
  for (const parameter of required) if (!(await answer(parameter))) return undefined;

  const actions = optional.length > 0 ? [ADD, OPTIONS] : [ADD];
  for (;;) {
    const { newServer, facts } = propose(publication, offer, answered);
    const paragraphs = [[originOf(publication)], facts, cautions(publication, offer)];
    const detail = paragraphs.map((lines) => lines.join('\n')).join('\n\n');
    const chosen = await review(`Add the server ${newServer.name}?`, detail, actions);
    if (chosen !== OPTIONS) return chosen === ADD ? newServer : undefined;
    const parameter = await pickOptional(title, optional);
    if (parameter) await answer(parameter);
  }
}

function cautions({ status, statusMessage }: Publication, { caveats }: Offer): string[] {
  const reason = statusMessage ? `: ${shown(statusMessage, 500)}` : '.';
  return [
    ...(status === 'deprecated' ? [`Its publisher has deprecated it${reason}`] : []),
    ...caveats.map((caveat) => shown(caveat)),
    'Anyone can publish a server. Add it only if you trust its publisher.',
  ];
}
