"""Text in any common encoding is read rightly, and a broken character is refused with its line."""

import pytest

TEXTS = {
    "cp1251": ["посылка опоздала", "деньги списали дважды", "не могу войти в аккаунт"],
    "cp932": ["荷物が届きません", "二重に請求されました", "ログインできません"],
    "gbk": ["包裹还没有到", "我被重复收费了", "无法登录账户"],
    "big5": ["包裹還沒有到", "我被重複收費了", "無法登入帳戶"],
    "cp949": ["택배가 늦어요", "요금이 두 번 청구되었습니다", "로그인할 수 없습니다"],
    "cp1250": ["przesyłka się spóźnia", "opłata została pobrana dwa razy", "nie mogę się zalogować"],
    "cp1252": ["café crème livré", "le colis est déjà arrivé, très abîmé", "où est ma commande à 20 €"],
    "cp1253": ["το δέμα άργησε", "χρεώθηκα δύο φορές", "δεν μπορώ να συνδεθώ"],
    "mac-roman": ["Müller", "Die Lieferung kam zu spät, Größe falsch", "Straße"],
    "utf-16": ["荷物が届きません", "café", "택배가 늦어요"],
    "utf-8": ["a lost \ufffd stays", "+AGEAYgBj-", "<meta charset=koi8-r> café"],
}
CUT = "id,text\na,café crème livré\nb,café très bon\nc,colis déjà livré\nd,café coupé ".encode() + b"\xf0\x9f"


@pytest.mark.parametrize("plain_rows", [0, 12_000])
@pytest.mark.parametrize("encoding", TEXTS)
def test_each_encoding_is_read(read, codes, encoding, plain_rows):
    texts = ["the parcel is late"] * plain_rows + TEXTS[encoding]
    table = "id\ttext\r\n" + "".join(f"{at}\t{text}\r\n" for at, text in enumerate(texts))
    reading = read("source,target\n0,1\n1,2\n", table.encode(encoding))
    assert reading.graph.column("text").to_pylist() == texts
    assert ("encoding_guessed" in codes(reading)) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    "content", [CUT, CUT + b"\ne,more\n", b"\xef\xbb\xbf" + CUT, CUT.replace(b"\n", b"\r")]
)
def test_a_cut_character_is_refused_with_its_line(refusal, read, content):
    assert "line 5: the text is not valid utf-8" in refusal(None, content, text_column="text")
    mended = read(None, content.decode(errors="ignore"), text_column="text")
    assert mended.graph.column("text")[0].as_py() == "café crème livré"


def test_a_named_encoding_is_never_doubted(read, refusal, edges):
    content = "source,target\nZoë,b\n".encode() + b"\xe9,b\n"
    assert "line 3: the text is not valid utf-8" in refusal(content)
    assert edges(read(content, encoding="latin-1")) == {("ZoÃ«", "b"), ("b", "é")}


@pytest.mark.parametrize(
    ("encoding", "name"),
    [*(("cp1252", name) for name in ("Muñoz", "Zoë", "François", "Hélène", "£5")), ("cp1250", "Wałęsa")],
)
def test_a_lone_accented_name_is_read(read, edges, encoding, name):
    assert edges(read(f"source,target\n{name},Bob\n".encode(encoding))) == {tuple(sorted([name, "Bob"]))}
