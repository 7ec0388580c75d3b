// Asking for the workspace's key, and keeping it.

import { html } from "../core/preact.js";
import { Check, Field, Form, useForm } from "../parts/forms.js";
import { View } from "../parts/layout.js";
import { forgetNames } from "./label/name.js";

const NAME = "apiKey";

export const keptKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);

/** Signing out in one tab signs out in all. */
export const signOuts = new BroadcastChannel(`sign out ${location.pathname}`);

export function keepKey(key, remember) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(NAME);
  if (key) (remember ? localStorage : sessionStorage).setItem(NAME, key);
  else forgetNames();
}

export function SignIn({ wasRefused, onKey }) {
  const form = useForm({ key: "", remember: false });
  const action = {
    run: () => onKey(form.values.key.trim(), form.values.remember),
    error: wasRefused && new Error("That key is not known. Try another."),
  };
  return html`
    <${View} title="Sign in" about="This service needs your workspace's key. Annotators need none: they open the link of their invitation.">
      <div class="card">
        <${Form} action=${action} submit="Continue">
          <${Field} form=${form} name="key" label="Key" type="password" required pattern="[ -~]+" autocomplete="current-password" />
          <${Check} form=${form} name="remember" label="Remember it on this device" hint="Otherwise it is forgotten when this tab closes." />
        <//>
      </div>
    <//>`;
}
