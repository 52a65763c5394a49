{% include "page/predictor.js" %}


// The page of `appraiser serve DIR` asks for the token when it is needed, and keeps what has been typed meanwhile.
const predictor = document.querySelector("price-predictor");
const unlock = document.getElementById("unlock");

predictor.addEventListener("locked", (event) => {
  event.preventDefault();
  unlock.hidden = false;
  unlock.querySelector("input").select();
  unlock.querySelector("input").focus();
});

whenSent(unlock, async () => {
  const wrong = new Error("That is not the token. Copy it again, whole.");
  const token = unlock.querySelector("input").value.trim();
  if (!/^[!-~]+$/.test(token)) throw wrong; // a header could not carry it
  predictor.token = token;
  await predictor.open().catch((error) => Promise.reject(error.status === 401 ? wrong : error));
  unlock.hidden = true;
});
