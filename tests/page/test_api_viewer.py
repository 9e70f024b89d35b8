import pytest

pytestmark = pytest.mark.browser


def test_the_api_reference_makes_a_call_under_its_content_policy(page, stack):
    page.goto(f"{stack.url}/docs")
    page.get_by_text("/v1/ledger/head", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"{stack.url}/v1/ledger/head") as call:
        page.get_by_role("button", name="Execute").click()
    assert call.value.status == 401
    page.get_by_text('"unauthorized"', exact=True).wait_for()
