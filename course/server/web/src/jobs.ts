// Run and Submit: sends the text, follows its job, and shows the results.

import { byId, element, notify } from "./dom";
import type { Editor } from "./editor";
import type { Finding, Outcome, Progress, Setup } from "./server";
import { insist, NEEDS_CONSENT, Refused, randomKey, sleep } from "./server";

export class Jobs {
  /** Counts the jobs. Only the latest is followed. */
  private latest = 0;
  /** Until the server has a submission, no other job may take its place. */
  private isSubmitting = false;

  constructor(
    private readonly setup: Setup,
    private readonly editor: Editor,
  ) {
    window.addEventListener("beforeunload", (event) => {
      if (this.isSubmitting) event.preventDefault();
    });
  }

  async run(): Promise<void> {
    const { exercise, language } = this.setup;
    if (exercise === null) await this.send("/api/programs", { language, text: this.editor.text }, false);
    else await this.send("/api/runs", this.answer(), false);
  }

  async submit(acceptsLateness: boolean): Promise<void> {
    await this.send("/api/submissions", { ...this.answer(), accepts_lateness: acceptsLateness }, true);
  }

  private answer(): object {
    const { exercise, language, path } = this.setup;
    return { exercise, language, files: { [path]: this.editor.text }, with_drafts: true };
  }

  private async send(route: string, body: object, isSubmission: boolean): Promise<void> {
    if (this.isSubmitting) return;
    const [own, text] = [++this.latest, this.editor.text];
    const say = (words: string): void => {
      // A screen reader reads each change aloud.
      if (own === this.latest && byId("status").textContent !== words) byId("status").textContent = words;
    };
    const onLoss = (): void => say("The server is out of reach. Trying again…");
    say("Sending…");
    byId("results").replaceChildren();
    this.editor.mark([]);
    try {
      this.isSubmitting = isSubmission;
      let progress = await insist<Progress>(route, { ...body, key: randomKey() }, onLoss).finally(() => {
        if (isSubmission) this.isSubmitting = false;
      });
      const receipt = isSubmission
        ? `The server has it as submission ${progress.submission}, of ${progress.arrived}. `
        : "";
      for (let shown = 0; own === this.latest; ) {
        say(receipt + (progress.total ?? progress.words));
        if (progress.results.length > shown) this.show(progress.results, text === this.editor.text);
        shown = progress.results.length;
        if (progress.stage === "done") return;
        await sleep(progress.ask_again_ms);
        progress = await insist<Progress>(`/api/jobs/${progress.job}`, undefined, onLoss);
      }
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.status !== NEEDS_CONSENT) return say(error.message);
      say("It has not been submitted.");
      notify(error.message, { "Submit it late": () => this.submit(true), "Do not submit": () => {} });
    }
  }

  /** Findings are put on their lines only while the text is the one that ran. */
  private show(results: Outcome[], isCurrent: boolean): void {
    byId("results").replaceChildren(...results.map((outcome) => this.section(outcome)));
    if (isCurrent) this.editor.mark(results.flatMap((outcome) => outcome.findings));
  }

  private section({ name, verdict, has_passed, points, report, findings, page }: Outcome): HTMLElement {
    const colour = has_passed ? "passed" : ["failed", "does not compile"].includes(verdict) ? "failed" : "slow";
    const item = ({ kind, message, line }: Finding): HTMLElement => {
      const link = element("button", { className: "link", onclick: () => this.editor.goTo(line) }, `Line ${line}`);
      // A message has its code between backticks.
      const parts = message.split("`").map((part, index) => (index % 2 === 1 ? element("code", {}, part) : part));
      return element("li", {}, link, `, ${kind}: `, ...parts);
    };
    const badge = element("span", { className: `badge ${colour}` }, verdict);
    const heading = element("h2", {}, name, " ", badge, " ", element("small", {}, points ? `${points} points` : ""));
    const more = page ? [element("a", { href: page, target: "_blank" }, "The report with its pictures")] : [];
    const list = element("ul", {}, ...findings.filter((one) => this.editor.has(one)).map(item));
    return element("section", {}, heading, list, ...more, element("pre", { tabIndex: 0 }, report.trim()));
  }
}
