// Each form, by its id, as a call of the API.
import { base, call, expiryOf, toast } from "./api.js";

/** @type {Record<string, (data: FormData, form: HTMLFormElement) => Promise<void>>} */
const actions = {
  async login(data) {
    await call("POST", `${base}/api/auth`, { sharedSecretKey: data.get("secret") });
    location.reload();
  },

  async edit(data, form) {
    const keep = data.get("lifetime") === "keep";
    await call("PUT", `${base}/api/entry/${form.dataset.id}`, {
      filename: data.get("filename"),
      note: data.get("note"),
      ...(keep ? {} : expiryOf(data)),
      passphrase: data.get("protection") === "keep" ? null : (data.get("passphrase") ?? ""),
      maxDownloads: Number(data.get("maxDownloads")),
      ownerOnly: data.has("ownerOnly"),
    });
    location.assign(`${base}/files/${form.dataset.id}/info`);
  },

  async "guest-link"(data) {
    const days = Number(data.get("days"));
    await call("POST", `${base}/api/guest-links`, {
      label: data.get("label"),
      urlExpirationTime: days ? new Date(Date.now() + days * 86400_000).toISOString() : "2999-12-31T00:00:00Z",
      fileLifetime: data.get("fileLifetime"),
      maxFileBytes: Number(data.get("maxMiB")) * 2 ** 20 || null,
      maxFileUploads: Number(data.get("maxUploads")) || null,
    });
    location.assign(`${base}/guest-links`);
  },

  async settings(data) {
    await call("PUT", `${base}/api/settings`, {
      defaultExpirationDays: Number(data.get("days")),
      defaultNeverExpire: data.get("expiry") === "never",
    });
    toast("Saved");
  },
};

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const action = actions[form.id];
  if (!action) return;
  event.preventDefault();
  const problem = /** @type {HTMLElement} */ (form.querySelector(".problem[role=alert]"));
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  problem.textContent = "";
  button.disabled = true;
  await action(new FormData(form), form).catch((error) => (problem.textContent = error.message));
  button.disabled = false;
});
